//! Turns the user's Linux kernel into the ELF file that gem5 insists on.

use pmuscope_dataset::unpack_at_most;

use super::elf;

/// The simulated machine has no more memory than this.
const MOST_BYTES: u64 = 512 << 20;
/// Only the low bits matter: gem5 masks off the rest and loads the image at the start of memory.
const BASE: u64 = 0xffff_8000_0000_0000;

/// gem5 passes a device tree only if it finds the first of these symbols, and refuses to start
/// without the other two, whose calls it would skip. No code ever runs at these addresses.
const REQUIRED_SYMBOLS: [(&str, u64); 3] =
    [("unflatten_device_tree", BASE - 12), ("__udelay", BASE - 8), ("__const_udelay", BASE - 4)];

/// Accepts an AArch64 `vmlinux`, `Image` or `Image.gz`; anything else gives `None`.
pub(super) fn to_elf(kernel: Vec<u8>) -> Option<Vec<u8>> {
    if elf::aarch64_header(&kernel).is_some() {
        return Some(kernel);
    }
    if kernel.starts_with(b"\x1f\x8b") {
        return wrap(&unpack_at_most(&kernel, MOST_BYTES).ok()?);
    }
    wrap(&kernel)
}

/// The header's layout is in Linux's `Documentation/arch/arm64/booting.rst`.
fn wrap(image: &[u8]) -> Option<Vec<u8>> {
    let word = |offset| Some(u64::from_le_bytes(*image.get(offset..)?.first_chunk()?));
    let (start, size) = (BASE.checked_add(word(8)?)?, word(16)?);
    (image.get(56..60)? == b"ARMd").then(|| elf::executable(start, image, size, &REQUIRED_SYMBOLS))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use object::read::elf::ElfFile64;
    use object::{LittleEndian, Object, ObjectSymbol};
    use proptest::prelude::*;

    use super::*;

    fn image() -> Vec<u8> {
        let mut image = vec![0xaa; 101];
        image[8..16].copy_from_slice(&0x8_0000u64.to_le_bytes());
        image[16..24].copy_from_slice(&0x1000u64.to_le_bytes());
        image[56..60].copy_from_slice(b"ARMd");
        image
    }

    #[test]
    fn an_image_is_loaded_whole_at_its_text_offset_with_room_for_its_zeroed_data() {
        let file = to_elf(image()).unwrap();
        let word = |offset: usize| u64::from_le_bytes(*file[offset..].first_chunk().unwrap());
        let (entry, segment) = (word(24), word(32) as usize);
        assert_eq!((entry, word(segment + 16)), (BASE + 0x8_0000, BASE + 0x8_0000));
        assert_eq!(file[word(segment + 8) as usize..][..word(segment + 32) as usize], image());
        assert_eq!(word(segment + 40), 0x1000);
        assert!(elf::is_static(&file));
    }

    #[test]
    fn the_kernel_has_the_symbols_that_gem5_looks_for() {
        let file = to_elf(image()).unwrap();
        let file = ElfFile64::<LittleEndian>::parse(&*file).unwrap();
        let symbols = file.symbols().map(|symbol| (symbol.name().unwrap(), symbol.address()));
        assert_eq!(symbols.collect::<Vec<_>>(), REQUIRED_SYMBOLS);
    }

    #[test]
    fn a_compressed_image_and_an_elf_file_give_the_same_kernel() {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&image()).unwrap();
        let file = to_elf(image()).unwrap();
        assert_eq!(to_elf(gzip.finish().unwrap()).as_ref(), Some(&file));
        assert_eq!(to_elf(file.clone()), Some(file));
    }

    proptest! {
        #[test]
        fn a_damaged_header_causes_no_panic(at in 0..64usize, bytes: [u8; 8], length in 0..101usize) {
            for mut file in [image(), to_elf(image()).unwrap()] {
                file[at..at + 8].copy_from_slice(&bytes);
                file.truncate(length);
                elf::is_static(&file);
                prop_assert!(to_elf(file).is_none_or(|file| elf::aarch64_header(&file).is_some()));
            }
        }
    }
}
