//! Textures from and to PNG files. Channels are taken as they are, with no conversion from sRGB.

use std::io::Cursor;

use midend::interface::ResourceKind;
use midend::interpret::Buffer;
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::number::{Number, is_float};
use super::resource::{Resource, Result};

fn ensure_flat(texture: &Resource) -> Result {
    match texture.ty.kind {
        ResourceKind::Texture2D => Ok(()),
        _ => Err(format!(
            "a PNG file is for a 2D texture, not for a {}",
            texture.kind
        )),
    }
}

/// Gives `texture` the size of the picture, and as many of its red, green, blue and alpha as it
/// has.
pub fn read(file: &[u8], texture: &mut Resource) -> Result {
    ensure_flat(texture)?;
    let unreadable = |cause| format!("the PNG file cannot be read: {cause}");
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(unreadable)?;
    let (width, height) = reader.info().size();
    texture.set_size(&[width, height])?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut pixels).map_err(unreadable)?;

    let (sample_size, brightest) = match frame.bit_depth {
        BitDepth::Sixteen => (2, u16::MAX),
        _ => (1, u8::MAX.into()),
    };
    let (scalar, _) = texture.channels();
    texture.bytes = vec![0; texture.size_in_bytes([width, height].map(u64::from))?];
    let pixels = pixels[..frame.buffer_size()].chunks(sample_size * frame.color_type.samples());
    for (pixel, texel) in pixels.zip(texture.bytes.chunks_mut(texture.stride)) {
        let sample = |index: usize| {
            let bytes = pixel[index * sample_size..][..sample_size].iter();
            bytes.fold(0, |sample: u16, &byte| sample << 8 | u16::from(byte))
        };
        let samples = match frame.color_type {
            ColorType::Grayscale => [sample(0), sample(0), sample(0), brightest],
            ColorType::GrayscaleAlpha => [sample(0), sample(0), sample(0), sample(1)],
            ColorType::Rgba => [sample(0), sample(1), sample(2), sample(3)],
            ColorType::Rgb | ColorType::Indexed => [sample(0), sample(1), sample(2), brightest],
        };
        for (sample, channel) in samples
            .into_iter()
            .zip(texel.chunks_mut(scalar.size() as usize))
        {
            let number = if is_float(scalar) {
                Number::from(f64::from(sample) / f64::from(brightest))
            } else {
                Number::from(sample)
            };
            number.write(scalar, channel)?;
        }
    }
    Ok(())
}

/// One channel is grey, and two are red and green.
pub fn write(texture: &Resource, buffer: &Buffer) -> Result<Vec<u8>> {
    ensure_flat(texture)?;
    let (scalar, channels) = texture.channels();
    let colour = match channels {
        1 => ColorType::Grayscale,
        2 | 3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    };
    let scale = if is_float(scalar) { 255.0 } else { 1.0 };
    let mut pixels = Vec::new();
    for texel in buffer.bytes.chunks(texture.stride) {
        let channel = |index| Number::read(scalar, texel, index * scalar.size() as usize).to_f64();
        pixels.extend((0..colour.samples()).map(|index| (channel(index) * scale).round() as u8));
    }
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, buffer.size[0], buffer.size[1]);
    encoder.set_color(colour);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&pixels)?;
        writer.finish()
    });
    written.map_err(|cause| cause.to_string())?;
    Ok(file)
}
