//! Objects that this library makes.

use std::ffi::{c_ulong, c_void};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, Ordering};

use super::{
    ComPtr, Error, Extends, Guid, HResult, Interface, NoBase, OutAny, Unowned, VtableFor, guard,
};

/// The most interfaces that a class may have, apart from their bases.
const MAX_FACES: usize = 4;

/// What a pointer to one of our interfaces points at. Other objects share only the first field.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Face {
    vtable: *const c_void,
    value: *const c_void,
}

impl Face {
    /// # Safety
    ///
    /// `this` must be a face of a `T` that lives for `'a`.
    pub unsafe fn value<'a, T>(this: *const Self) -> &'a T {
        unsafe { &*(*this).value.cast() }
    }
}

/// A type whose objects count their references. Any thread may use and release one.
pub trait Class: Sized + Send + Sync + 'static {
    /// What `QueryInterface` finds. Bases need not be listed.
    const INTERFACES: &[Entry<Self>];

    /// Lets an object deny an interface that its class has.
    fn denies(&self, _iid: &Guid) -> bool {
        false
    }
}

/// An interface of the class `T`.
pub struct Entry<T> {
    vtable: *const c_void,
    has_iid: fn(&Guid) -> bool,
    class: PhantomData<T>,
}

impl<T> Entry<T> {
    pub const fn of<I: VtableFor<T> + Extends<dyn IUnknown> + ?Sized>() -> Self {
        Self {
            vtable: I::ADDRESS,
            has_iid: I::has_iid,
            class: PhantomData,
        }
    }
}

/// The value comes first, so that a face leads to the whole object too.
#[repr(C)]
struct Object<T> {
    value: T,
    references: AtomicU32,
    /// In the order of [`Class::INTERFACES`].
    faces: [Face; MAX_FACES],
    find_face: fn(&T, &Guid) -> Option<usize>,
}

fn find_face<T: Class>(value: &T, iid: &Guid) -> Option<usize> {
    if value.denies(iid) {
        return None;
    }
    T::INTERFACES.iter().position(|entry| (entry.has_iid)(iid))
}

impl<I: Extends<dyn IUnknown> + ?Sized> ComPtr<I> {
    /// Makes an object of `value`, whose class must list `I` or an interface derived from it.
    pub fn new<T: Class>(value: T) -> Self
    where
        I: VtableFor<T>,
    {
        const { assert!(T::INTERFACES.len() <= MAX_FACES) };
        let index = find_face(&value, &I::IID).expect("the class lists the interface");
        let unused = Face {
            vtable: ptr::null(),
            value: ptr::null(),
        };
        let object = Box::into_raw(Box::new(Object {
            value,
            references: AtomicU32::new(1),
            faces: [unused; MAX_FACES],
            find_face: find_face::<T>,
        }));
        // SAFETY: nothing else has the object yet, and its one reference goes to the pointer.
        unsafe {
            for (face, entry) in (*object).faces.iter_mut().zip(T::INTERFACES) {
                face.vtable = entry.vtable;
                face.value = object.cast();
            }
            Self::from_raw(NonNull::new_unchecked(&raw mut (*object).faces[index]))
        }
    }
}

/// The root of every interface whose objects count their references.
pub trait IUnknown {}

impl<T> IUnknown for T {}

#[repr(C)]
pub struct UnknownVtable {
    pub query_interface: unsafe extern "system" fn(*const Face, Option<&Guid>, OutAny) -> HResult,
    pub add_ref: unsafe extern "system" fn(*const Face) -> c_ulong,
    pub release: unsafe extern "system" fn(*const Face) -> c_ulong,
}

// SAFETY: the table follows `unknwn.h`.
unsafe impl Interface for dyn IUnknown {
    const IID: Guid = Guid::parse("00000000-0000-0000-c000-000000000046");

    type Vtable = UnknownVtable;

    fn has_iid(iid: &Guid) -> bool {
        *iid == Self::IID
    }
}

// SAFETY: it is itself.
unsafe impl Extends<dyn IUnknown> for dyn IUnknown {}

// SAFETY: a table that starts with this one is put only in an `Object`, never in a `Member`.
unsafe impl<T> VtableFor<T> for dyn IUnknown {
    const VTABLE: UnknownVtable = UnknownVtable {
        query_interface: query_interface::<T>,
        add_ref: add_ref::<T>,
        release: release::<T>,
    };
    const ADDRESS: *const c_void = ptr::from_ref(&<Self as VtableFor<T>>::VTABLE).cast();
}

unsafe extern "system" fn query_interface<T>(
    this: *const Face,
    iid: Option<&Guid>,
    out: OutAny,
) -> HResult {
    // SAFETY: the caller holds a reference.
    let object = unsafe { Face::value::<Object<T>>(this) };
    guard(|| {
        out.give(|| {
            let iid = iid.ok_or(Error::POINTER)?;
            let index = (object.find_face)(&object.value, iid).ok_or(Error::NO_INTERFACE)?;
            object.references.fetch_add(1, Ordering::Relaxed);
            // SAFETY: that reference goes to the pointer.
            Ok(unsafe { ComPtr::from_raw(NonNull::from(&object.faces[index])) })
        })
    })
}

unsafe extern "system" fn add_ref<T>(this: *const Face) -> c_ulong {
    // SAFETY: the caller holds a reference.
    let object = unsafe { Face::value::<Object<T>>(this) };
    c_ulong::from(object.references.fetch_add(1, Ordering::Relaxed) + 1)
}

unsafe extern "system" fn release<T>(this: *const Face) -> c_ulong {
    // SAFETY: the caller holds a reference until it is subtracted. After the last, the box is ours.
    unsafe {
        let object = (*this).value.cast::<Object<T>>().cast_mut();
        let left = (*object).references.fetch_sub(1, Ordering::AcqRel) - 1;
        if left == 0 {
            guard(|| drop(Box::from_raw(object)));
        }
        c_ulong::from(left)
    }
}

/// An object whose interface `I` lacks `IUnknown`. It lives, and stays where it is, until its owner
/// drops this.
pub struct Member<I: ?Sized, T> {
    boxed: NonNull<MemberBox<T>>,
    interface: PhantomData<fn(&I)>,
}

struct MemberBox<T> {
    face: Face,
    value: T,
}

// SAFETY: it owns a `T` as a box does, but lends it to any thread.
unsafe impl<I: ?Sized, T: Send + Sync> Send for Member<I, T> {}
unsafe impl<I: ?Sized, T: Sync> Sync for Member<I, T> {}

impl<I: VtableFor<T> + Extends<dyn NoBase> + ?Sized, T> Member<I, T> {
    pub fn new(value: T) -> Self {
        let face = Face {
            vtable: I::ADDRESS,
            value: ptr::null(),
        };
        let boxed = NonNull::from(Box::leak(Box::new(MemberBox { face, value })));
        let raw = boxed.as_ptr();
        // SAFETY: nothing else has the box yet.
        unsafe { (*raw).face.value = (&raw const (*raw).value).cast() };
        Self {
            boxed,
            interface: PhantomData,
        }
    }
}

impl<I: ?Sized, T> Member<I, T> {
    /// What a method returns for it.
    pub fn pointer(&self) -> Unowned<I> {
        // SAFETY: the box is alive.
        Unowned::new(unsafe { &raw const (*self.boxed.as_ptr()).face })
    }
}

impl<I: ?Sized, T> Deref for Member<I, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the box is alive, and is only ever shared.
        unsafe { &self.boxed.as_ref().value }
    }
}

impl<I: ?Sized, T> Drop for Member<I, T> {
    fn drop(&mut self) {
        // SAFETY: `new` leaked it.
        drop(unsafe { Box::from_raw(self.boxed.as_ptr()) });
    }
}

/// A [`Member`] that nothing owns, for a `static`.
pub struct Static<I: ?Sized> {
    face: Face,
    interface: PhantomData<fn(&I)>,
}

// SAFETY: its value is `Sync`, and its face never changes.
unsafe impl<I: ?Sized> Sync for Static<I> {}

impl<I: Extends<dyn NoBase> + ?Sized> Static<I> {
    pub const fn new<T: Sync>(value: &'static T) -> Self
    where
        I: VtableFor<T>,
    {
        Self {
            face: Face {
                vtable: I::ADDRESS,
                value: ptr::from_ref(value).cast(),
            },
            interface: PhantomData,
        }
    }

    pub fn pointer(&'static self) -> Unowned<I> {
        Unowned::new(&self.face)
    }
}
