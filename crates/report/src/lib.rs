//! CSV files and a self-contained HTML report.
