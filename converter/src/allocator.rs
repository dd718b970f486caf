//! Tells glibc's allocator what to do with large blocks. Elsewhere, nothing changes.

/// Left alone, glibc keeps the old buffers of growing vectors up to 32 MB: a tenth of a large run's memory.
pub fn return_large_blocks() {
    keep_blocks_up_to(1 << 20, 1 << 17);
}

/// For parts that are decoded one after another, whose fresh pages would take a quarter of the time.
pub fn reuse_large_blocks() {
    keep_blocks_up_to(32 << 20, 256 << 20);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn keep_blocks_up_to(block_bytes: i32, free_bytes: i32) {
    // SAFETY: it only sets two numbers, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, block_bytes);
        libc::mallopt(libc::M_TRIM_THRESHOLD, free_bytes);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn keep_blocks_up_to(_block_bytes: i32, _free_bytes: i32) {}
