pub(crate) fn read_counter(_counter: u32) -> Option<u64> {
    None
}
