//! Just enough ELF to recognise an AArch64 executable and to write one.

const MAGIC: &[u8] = b"\x7fELF\x02\x01\x01";
const AARCH64: u16 = 183;
const HEADER_SIZE: u16 = 64;
const SEGMENT_SIZE: u16 = 56;
const SECTION_SIZE: u16 = 64;
const SYMBOL_SIZE: u64 = 24;

/// The image's place in the file: a page boundary under each of AArch64's page sizes.
const IMAGE_OFFSET: u64 = 0x1_0000;

/// Whether `file` is a little-endian 64-bit ELF file for AArch64.
pub(super) fn is_aarch64(file: &[u8]) -> bool {
    file.starts_with(MAGIC) && field(file, 18).map(u16::from_le_bytes) == Some(AARCH64)
}

/// Whether `file` names a dynamic loader, which the guest does not have.
pub(super) fn is_dynamic(file: &[u8]) -> bool {
    const INTERPRETER: u32 = 3;
    let table = field(file, 32).map_or(0, u64::from_le_bytes) as usize;
    let segments = field(file, 56).map_or(0, u16::from_le_bytes);
    (0..usize::from(segments))
        .filter_map(|index| field(file, table.checked_add(index * usize::from(SEGMENT_SIZE))?))
        .any(|kind| u32::from_le_bytes(kind) == INTERPRETER)
}

/// The `N` bytes at `offset`, unless the file ends first.
pub(super) fn field<const N: usize>(file: &[u8], offset: usize) -> Option<[u8; N]> {
    file.get(offset..)?.first_chunk().copied()
}

/// An AArch64 executable with one segment, entered at its first byte.
pub(super) struct Executable<'a> {
    pub address: u64,
    pub image: &'a [u8],
    /// The image's length plus any zeroed memory after it.
    pub memory_size: u64,
    /// Global functions, with their addresses.
    pub symbols: &'a [(&'a str, u64)],
}

macro_rules! put {
    ($file:expr, $($value:expr),+) => {{ $($file.extend($value.to_le_bytes());)+ }};
}

impl Executable<'_> {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        const EXECUTABLE: u16 = 2;
        const LOAD: u32 = 1;
        const READ_EXECUTE: u32 = 5;
        const GLOBAL_FUNCTION: u16 = 0x12;
        const ABSOLUTE: u16 = 0xfff1;
        const SYMBOL_TABLE: u32 = 2;
        const STRING_TABLE: u32 = 3;

        // One table holds the names of both sections, at 1 and 9, and of the symbols.
        let mut names = b"\0.symtab\0.strtab\0".to_vec();
        let mut symbols = vec![0; SYMBOL_SIZE as usize];
        for (name, address) in self.symbols {
            put!(symbols, names.len() as u32, GLOBAL_FUNCTION, ABSOLUTE, address, 4u64);
            names.extend(name.bytes().chain([0]));
        }
        let image_size = self.image.len() as u64;
        let (symbols_size, names_size) = (symbols.len() as u64, names.len() as u64);
        let sections_at = (IMAGE_OFFSET + image_size).next_multiple_of(8);
        let symbols_at = sections_at + 3 * u64::from(SECTION_SIZE);
        let names_at = symbols_at + symbols_size;

        let mut file = MAGIC.to_vec();
        file.resize(16, 0);
        put!(file, EXECUTABLE, AARCH64, 1u32, self.address, u64::from(HEADER_SIZE), sections_at);
        put!(file, 0u32, HEADER_SIZE, SEGMENT_SIZE, 1u16, SECTION_SIZE, 3u16, 2u16);
        put!(file, LOAD, READ_EXECUTE, IMAGE_OFFSET, self.address, self.address);
        put!(file, image_size, self.memory_size, IMAGE_OFFSET);
        file.resize(IMAGE_OFFSET as usize, 0);
        file.extend(self.image);
        // The first section header is all zeros.
        file.resize(sections_at as usize + usize::from(SECTION_SIZE), 0);
        put!(
            file,
            1u32,
            SYMBOL_TABLE,
            0u128,
            symbols_at,
            symbols_size,
            2u32,
            1u32,
            8u64,
            SYMBOL_SIZE
        );
        put!(file, 9u32, STRING_TABLE, 0u128, names_at, names_size, 0u32, 0u32, 1u64, 0u64);
        file.extend(symbols);
        file.extend(names);
        file
    }
}
