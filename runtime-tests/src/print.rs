//! `println!` and `eprintln!` for this crate. The standard ones panic when the reader of a pipe has left,
//! whereas a run should go on to write its reports and give its exit status.

macro_rules! println {
    ($($text:tt)*) => {{
        _ = std::io::Write::write_all(&mut std::io::stdout(), (format!($($text)*) + "\n").as_bytes());
    }};
}

macro_rules! eprintln {
    ($($text:tt)*) => {{
        _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($text)*) + "\n").as_bytes());
    }};
}
