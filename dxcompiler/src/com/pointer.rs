//! Pointers to objects, ours or the caller's.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use super::{Error, Extends, Face, Guid, IUnknown, Interface, OutAny, Result, Returned};

/// One counted reference to an object with the interface `I`.
#[repr(transparent)]
pub struct ComPtr<I: Extends<dyn IUnknown> + ?Sized> {
    face: NonNull<Face>,
    interface: PhantomData<fn(&I)>,
}

// SAFETY: our classes are `Send` and `Sync`. Of the caller's objects, only blobs and allocators
// outlast a call, and DXC too uses those on whichever thread uses their holder.
unsafe impl<I: Extends<dyn IUnknown> + ?Sized> Send for ComPtr<I> {}
unsafe impl<I: Extends<dyn IUnknown> + ?Sized> Sync for ComPtr<I> {}

impl<I: Extends<dyn IUnknown> + ?Sized> ComPtr<I> {
    /// # Safety
    ///
    /// `face` must have the interface `I`, and a reference that this may release.
    pub(super) unsafe fn from_raw(face: NonNull<Face>) -> Self {
        Self {
            face,
            interface: PhantomData,
        }
    }

    /// The object, whose methods can then be called.
    pub fn get(&self) -> Ref<'_, I> {
        Ref {
            face: self.face,
            interface: PhantomData,
        }
    }

    pub fn into_base<Base: Extends<dyn IUnknown> + ?Sized>(self) -> ComPtr<Base>
    where
        I: Extends<Base>,
    {
        // SAFETY: the reference moves, and the table starts with that of `Base`.
        unsafe { ComPtr::from_raw(ManuallyDrop::new(self).face) }
    }
}

impl<I: Extends<dyn IUnknown> + ?Sized> Clone for ComPtr<I> {
    fn clone(&self) -> Self {
        self.get().retain()
    }
}

impl<I: Extends<dyn IUnknown> + ?Sized> Drop for ComPtr<I> {
    fn drop(&mut self) {
        let unknown = self.get().base::<dyn IUnknown>();
        // SAFETY: this owns one reference.
        unsafe { (unknown.vtable().release)(unknown.face()) };
    }
}

/// An object with the interface `I` that another keeps alive. A parameter is an `Option` of this.
#[repr(transparent)]
pub struct Ref<'a, I: ?Sized> {
    face: NonNull<Face>,
    interface: PhantomData<&'a fn(&I)>,
}

impl<I: ?Sized> Clone for Ref<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: ?Sized> Copy for Ref<'_, I> {}

impl<'a, I: Interface + ?Sized> Ref<'a, I> {
    pub fn face(self) -> *const Face {
        self.face.as_ptr()
    }

    pub fn vtable(self) -> &'a I::Vtable {
        // SAFETY: every object starts with the address of its table.
        unsafe { self.face.cast::<&I::Vtable>().read() }
    }

    pub fn base<Base: ?Sized>(self) -> Ref<'a, Base>
    where
        I: Extends<Base>,
    {
        Ref {
            face: self.face,
            interface: PhantomData,
        }
    }
}

impl<I: Extends<dyn IUnknown> + ?Sized> Ref<'_, I> {
    /// `AddRef`.
    pub fn retain(self) -> ComPtr<I> {
        // SAFETY: the object is alive, and the new reference goes to the pointer.
        unsafe {
            (self.base::<dyn IUnknown>().vtable().add_ref)(self.face());
            ComPtr::from_raw(self.face)
        }
    }

    /// `QueryInterface`.
    pub fn query<Other: Extends<dyn IUnknown> + ?Sized>(self) -> Result<ComPtr<Other>> {
        let found = ManuallyDrop::new(self.query_iid(&Other::IID)?);
        // SAFETY: the reference moves, and the object has answered to that identifier.
        Ok(unsafe { ComPtr::from_raw(found.face) })
    }

    /// `QueryInterface`, for an interface that only our own caller knows.
    pub fn query_iid(self, iid: &Guid) -> Result<ComPtr<dyn IUnknown>> {
        let query = self.base::<dyn IUnknown>().vtable().query_interface;
        // SAFETY: the object is alive.
        let found = OutAny::receive(|out| unsafe { query(self.face(), Some(iid), out) }.into())?;
        found.ok_or(Error::NO_INTERFACE)
    }
}

/// The address of a [`Member`](super::Member), or null. It can be returned and compared.
#[repr(transparent)]
pub struct Unowned<I: ?Sized> {
    face: *const Face,
    interface: PhantomData<fn(&I)>,
}

// SAFETY: it is only an address.
unsafe impl<I: ?Sized> Send for Unowned<I> {}
unsafe impl<I: ?Sized> Sync for Unowned<I> {}

impl<I: ?Sized> Unowned<I> {
    pub const NULL: Self = Self::new(ptr::null());

    pub(super) const fn new(face: *const Face) -> Self {
        Self {
            face,
            interface: PhantomData,
        }
    }
}

impl<I: ?Sized> Clone for Unowned<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: ?Sized> Copy for Unowned<I> {}

impl<I: ?Sized> PartialEq for Unowned<I> {
    fn eq(&self, other: &Self) -> bool {
        self.face == other.face
    }
}

impl<I: ?Sized> Returned for Unowned<I> {
    type Abi = Self;

    const FAILURE: Self = Self::NULL;

    fn into_abi(self) -> Self {
        self
    }

    fn from_abi(abi: Self) -> Self {
        abi
    }
}
