//! Recognises AArch64 executables, and writes one.

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader as _, ProgramHeader as _};
use object::write::elf::{FileHeader, ProgramHeader, Sym, Writer};
use object::{Endianness, LittleEndian};

/// A page boundary under each of AArch64's page sizes.
const ALIGNMENT: usize = 0x1_0000;

/// The header of a little-endian 64-bit ELF file for AArch64.
pub(super) fn aarch64_header(file: &[u8]) -> Option<&FileHeader64<LittleEndian>> {
    let header = FileHeader64::parse(file).ok()?;
    (header.e_machine(header.endian().ok()?) == elf::EM_AARCH64).then_some(header)
}

/// Whether `file` is for AArch64 and names no dynamic loader, which the guest does not have.
pub(super) fn is_static(file: &[u8]) -> bool {
    aarch64_header(file)
        .and_then(|header| header.program_headers(LittleEndian, file).ok())
        .is_some_and(|all| all.iter().all(|part| part.p_type(LittleEndian) != elf::PT_INTERP))
}

/// An AArch64 executable that is loaded and entered at `start`, and has zeros up to `size`.
pub(super) fn executable(start: u64, code: &[u8], size: u64, functions: &[(&str, u64)]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(1);
    let offset = writer.reserve(code.len(), ALIGNMENT);
    writer.reserve_null_symbol_index();
    let mut symbols = Vec::new();
    for &(name, st_value) in functions {
        writer.reserve_symbol_index(None);
        symbols.push(Sym {
            name: Some(writer.add_string(name.as_bytes())),
            section: None,
            st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
            st_other: elf::STV_DEFAULT,
            st_shndx: elf::SHN_ABS,
            st_value,
            st_size: 4,
        });
    }
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: elf::EM_AARCH64,
        e_entry: start,
        e_flags: 0,
    };
    writer.write_file_header(&header).expect("a vector can grow");
    writer.write_program_header(&ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | elf::PF_X,
        p_offset: offset as u64,
        p_vaddr: start,
        p_paddr: start,
        p_filesz: code.len() as u64,
        p_memsz: size.max(code.len() as u64),
        p_align: ALIGNMENT as u64,
    });
    writer.pad_until(offset);
    writer.write(code);
    writer.write_null_symbol();
    symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    file
}
