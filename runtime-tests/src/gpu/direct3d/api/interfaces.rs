//! The interfaces. Each method has its slot in the table, counted from `QueryInterface`.
//!
//! A method that returns a structure in C++ takes a pointer to it in the binary interface.

use super::types::*;
use super::{Guid, Interface, Object, Raw, Status, function};
use std::ffi::c_void;
use std::ptr::NonNull;

macro_rules! interfaces {
    ($($name:ident = $id:literal {
        $($slot:literal: fn $method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*
    })*) => {$(
        #[derive(Clone)]
        #[repr(transparent)]
        pub struct $name(Object);

        impl Interface for $name {
            const ID: Guid = Guid::new($id);

            unsafe fn take(raw: Raw) -> Option<Self> {
                NonNull::new(raw.cast()).map(|pointer| Self(Object(pointer)))
            }
        }

        #[allow(clippy::too_many_arguments)]
        impl $name {
            pub fn raw(&self) -> Raw {
                self.0.raw()
            }

            $(pub unsafe fn $method(&self, $($argument: $type),*) $(-> $result)? {
                type Method = function!((Raw $(, $type)*) $(-> $result)?);
                unsafe { self.0.method::<Method>($slot)(self.raw() $(, $argument)*) }
            })*
        }
    )*};
}

interfaces! {
    Blob = 0x8ba5fb08_5195_40e2_ac58_0d989c3a0102 {
        3: fn pointer() -> *const u8;
        4: fn size() -> usize;
    }

    RootSignatureReader = 0x7f91ce67_090c_4bb7_b78e_ed8ff2e31da0 {
        3: fn at_version(
            version: u32, description: &mut *const VersionedRootSignatureDesc
        ) -> Status;
    }

    Device = 0x189819f1_1db6_4b57_be54_1821339b85f7 {
        8: fn create_queue(description: &QueueDesc, id: &Guid, object: &mut Raw) -> Status;
        9: fn create_allocator(list_type: u32, id: &Guid, object: &mut Raw) -> Status;
        10: fn create_graphics_state(
            description: &GraphicsStateDesc, id: &Guid, object: &mut Raw
        ) -> Status;
        11: fn create_compute_state(
            description: &ComputeStateDesc, id: &Guid, object: &mut Raw
        ) -> Status;
        12: fn create_list(
            nodes: u32, list_type: u32, allocator: Raw, state: Raw, id: &Guid, object: &mut Raw
        ) -> Status;
        13: fn check_feature(feature: u32, answers: *mut u32, size: u32) -> Status;
        14: fn create_descriptor_heap(
            description: &DescriptorHeapDesc, id: &Guid, object: &mut Raw
        ) -> Status;
        15: fn descriptor_size(heap_type: DescriptorHeapType) -> u32;
        16: fn create_root_signature(
            nodes: u32, bytes: *const u8, size: usize, id: &Guid, object: &mut Raw
        ) -> Status;
        17: fn create_constant_view(description: &ConstantViewDesc, at: CpuDescriptor);
        18: fn create_read_view(resource: Raw, description: &ReadViewDesc, at: CpuDescriptor);
        19: fn create_write_view(
            resource: Raw, counter: Raw, description: &WriteViewDesc, at: CpuDescriptor
        );
        20: fn create_target_view(resource: Raw, description: *const c_void, at: CpuDescriptor);
        22: fn create_sampler(description: &SamplerDesc, at: CpuDescriptor);
        27: fn create_resource(
            heap: &HeapProperties, heap_flags: u32, description: &ResourceDesc, state: State,
            clear_value: *const c_void, id: &Guid, object: &mut Raw
        ) -> Status;
        36: fn create_fence(value: u64, flags: u32, id: &Guid, object: &mut Raw) -> Status;
        37: fn removal_reason() -> Status;
        38: fn footprints(
            description: &ResourceDesc, first: u32, count: u32, offset: u64,
            footprints: *mut Footprint, rows: *mut u32, row_sizes: *mut u64, size: &mut u64
        );
    }

    Resource = 0x696442be_a72e_4059_bc79_5b5c98040fad {
        8: fn map(subresource: u32, read_range: *const c_void, bytes: &mut *mut u8) -> Status;
        9: fn unmap(subresource: u32, written_range: *const c_void);
        11: fn address() -> u64;
    }

    DescriptorHeap = 0x8efb471d_616c_4f49_90f7_127bb763fa51 {
        9: fn cpu_start(start: &mut CpuDescriptor);
        10: fn gpu_start(start: &mut GpuDescriptor);
    }

    Fence = 0x0a753dcf_c4d8_4b91_adf6_be5a60d95a76 {
        9: fn set_event_on_completion(value: u64, event: *mut c_void) -> Status;
    }

    Queue = 0x0ec870a6_5d7e_4c22_8cfc_5baae07616ed {
        10: fn execute(count: u32, lists: *const Raw);
        14: fn signal(fence: Raw, value: u64) -> Status;
    }

    Allocator = 0x6102dee4_af59_4b09_b999_b44d73f09b24 {}
    RootSignature = 0xc54a6b66_72df_4ee8_8be5_a946a1429214 {}
    PipelineState = 0x765a30f3_f624_4c6f_a828_ace948622445 {}

    CommandList = 0x5b160d0f_ac1b_4185_8ba8_b3ae42a5a455 {
        9: fn close() -> Status;
        12: fn draw(vertices: u32, instances: u32, first_vertex: u32, first_instance: u32);
        14: fn dispatch(x: u32, y: u32, z: u32);
        15: fn copy_buffer(to: Raw, to_offset: u64, from: Raw, from_offset: u64, size: u64);
        16: fn copy_texture(
            to: &CopyLocation, x: u32, y: u32, z: u32, from: &CopyLocation, region: *const c_void
        );
        20: fn set_topology(topology: u32);
        21: fn set_viewports(count: u32, viewports: &Viewport);
        22: fn set_scissors(count: u32, rectangles: &Rectangle);
        25: fn set_state(state: Raw);
        26: fn barriers(count: u32, barriers: &Transition);
        28: fn set_descriptor_heaps(count: u32, heaps: *const Raw);
        29: fn set_compute_signature(signature: Raw);
        30: fn set_graphics_signature(signature: Raw);
        31: fn set_compute_table(parameter: u32, start: GpuDescriptor);
        32: fn set_graphics_table(parameter: u32, start: GpuDescriptor);
        35: fn set_compute_constants(parameter: u32, count: u32, values: *const u32, first: u32);
        36: fn set_graphics_constants(parameter: u32, count: u32, values: *const u32, first: u32);
        37: fn set_compute_constant_view(parameter: u32, address: u64);
        38: fn set_graphics_constant_view(parameter: u32, address: u64);
        39: fn set_compute_read_view(parameter: u32, address: u64);
        40: fn set_graphics_read_view(parameter: u32, address: u64);
        41: fn set_compute_write_view(parameter: u32, address: u64);
        42: fn set_graphics_write_view(parameter: u32, address: u64);
        44: fn set_vertex_buffers(first: u32, count: u32, views: &VertexBufferView);
        46: fn set_targets(
            count: u32, targets: &CpuDescriptor, are_contiguous: i32, depth: *const CpuDescriptor
        );
        48: fn clear_target(
            target: CpuDescriptor, colour: &[f32; 4], count: u32, rectangles: *const Rectangle
        );
    }
}

impl Blob {
    pub fn to_vec(&self) -> Vec<u8> {
        // SAFETY: a blob owns that many bytes.
        unsafe { std::slice::from_raw_parts(self.pointer(), self.size()) }.to_vec()
    }
}
