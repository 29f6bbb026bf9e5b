mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}
mod portable {
    include!(concat!(env!("OUT_DIR"), "/portable.rs"));
}

fn blur() -> Result<(), Box<dyn std::error::Error>> {
    use shaders::blur_main::{self, Key, Radius, Settings, Wrap};

    let key = Key {
        radius: Radius::try_from(2)?,
        wrap: Wrap::V1,
    };
    let shader = blur_main::get(key).ok_or("that permutation was skipped")?;
    assert!(shader.dxil.starts_with(b"DXBC"));
    assert_eq!(shader.threads, Some([8, 1, 1]));
    assert_eq!(shader.bindings[0].name, "Settings");

    let settings = Settings {
        count: 12,
        ..Default::default()
    };
    let upload: &[u8] = bytemuck::bytes_of(&settings);
    assert_eq!(upload.len(), 80);
    Ok(())
}

fn clear() -> Result<(), Box<dyn std::error::Error>> {
    use portable::clear_main::{self, Fill, Key};

    let shader = clear_main::get(Key { fill: Fill::Ones }).ok_or("skipped")?;
    assert_eq!(shader.bindings[0].register, Some(0));
    assert_eq!(shader.descriptors[0].binding, 32);
    assert_eq!(shader.spirv_words()[0], 0x0723_0203);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    blur()?;
    clear()?;
    for (key, shader) in shaders::blur_main::ALL {
        println!("{key:?}: {} bytes", shader.dxil.len());
    }
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
    assert_eq!(shaders::blur_main::ALL.len(), 5);
}
