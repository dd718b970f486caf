//! Unpacks the viewer in the browser. LZMA makes it a quarter smaller than gzip, which is all that browsers unpack.
//!
//! `converter/src/report/boot.js` writes the packed bytes to [`buffer`], calls [`unpack`], and reads [`buffer`] again.

use std::cell::RefCell;
use std::io::Read;

use lzma_rust2::LzmaReader;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer this length, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|bytes| {
        bytes.resize(length, 0);
        bytes.as_mut_ptr()
    })
}

/// Unpacks the buffer in place, and returns its new length: zero if it was damaged.
#[unsafe(no_mangle)]
pub extern "C" fn unpack() -> usize {
    let (packed, mut unpacked) = (BUFFER.take(), Vec::new());
    let reader = LzmaReader::new_mem_limit(&packed[..], u32::MAX, None);
    let length = reader.and_then(|mut reader| reader.read_to_end(&mut unpacked));
    BUFFER.set(unpacked);
    length.unwrap_or(0)
}
