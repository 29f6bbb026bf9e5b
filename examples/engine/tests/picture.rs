//! Runs the example on a device, and compares its picture with one that is worked out here.

use std::io::Cursor;
use std::process::Command;

const SIDE: usize = 256;

/// The triangle has its apex at the top, and shows a board of 8 by 8 that covers the screen.
fn expected(x: usize, y: usize) -> [u8; 4] {
    // In half pixels, no centre of a pixel lies on an edge.
    let from_middle = (2 * x + 1).abs_diff(SIDE);
    let is_inside = 2 * from_middle < 2 * y + 1;
    let square = SIDE / 8;
    match (x / square + y / square) % 2 {
        _ if !is_inside => [0, 0, 0, 255],
        0 => [255, 102, 0, 255],
        _ => [255, 255, 255, 255],
    }
}

#[test]
fn every_pixel_is_as_expected() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = Command::new(env!("CARGO_BIN_EXE_engine"));
    assert!(engine.current_dir(&folder).status().unwrap().success());

    let file = std::fs::read(folder.path().join("triangle.png")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; 4 * SIDE * SIDE];
    assert_eq!(
        reader.next_frame(&mut bytes).unwrap().buffer_size(),
        bytes.len()
    );
    for (index, pixel) in bytes.chunks(4).enumerate() {
        let (x, y) = (index % SIDE, index / SIDE);
        assert_eq!(pixel, expected(x, y), "at {x}, {y}");
    }
}
