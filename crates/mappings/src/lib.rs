//! Published event tables: read, compare and export.
