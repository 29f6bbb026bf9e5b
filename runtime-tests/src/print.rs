//! `println!` and `eprintln!` for this crate. The standard ones panic when the reader of a pipe has
//! left, whereas a run should go on to write its reports and give its exit status.

macro_rules! println {
    ($($text:tt)*) => {{
        let line = format!($($text)*) + "\n";
        _ = std::io::Write::write_all(&mut std::io::stdout(), line.as_bytes());
    }};
}

macro_rules! eprintln {
    ($($text:tt)*) => {{
        let line = format!($($text)*) + "\n";
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
