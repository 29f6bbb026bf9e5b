// What an engine needs around dxcapi.h, for GCC on Linux and for MinGW.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef _WIN32
#include <windows.h>

// MinGW has no __declspec(uuid), and its own way to give a type an identifier.
inline GUID parse_guid(const std::string &text) {
    GUID guid;
    IIDFromString((L"{" + std::wstring(text.begin(), text.end()) + L"}").c_str(), &guid);
    return guid;
}
#define CROSS_PLATFORM_UUIDOF(type, text)                                                          \
    struct type;                                                                                   \
    template <> inline const GUID &__mingw_uuidof<type>() {                                        \
        static const GUID guid = parse_guid(text);                                                 \
        return guid;                                                                               \
    }
#define _Maybenull_
#include <dxcapi.h>

#include <d3d12shader.h>
#else
#include <dxcapi.h>

#define interface struct
#include <directx/d3d12shader.h>
#undef interface
#endif

class Library {
public:
    explicit Library(const char *path) {
#ifdef _WIN32
        handle = LoadLibraryA(path);
        create = (DxcCreateInstanceProc)(void *)GetProcAddress(handle, "DxcCreateInstance");
        create2 = (DxcCreateInstance2Proc)(void *)GetProcAddress(handle, "DxcCreateInstance2");
#else
        handle = dlopen(path, RTLD_NOW);
        create = handle ? (DxcCreateInstanceProc)dlsym(handle, "DxcCreateInstance") : nullptr;
        create2 = handle ? (DxcCreateInstance2Proc)dlsym(handle, "DxcCreateInstance2") : nullptr;
#endif
        if (!create || !create2) {
            fprintf(stderr, "cannot load %s\n", path);
            exit(2);
        }
    }

    ~Library() {
#ifdef _WIN32
        FreeLibrary(handle);
#else
        dlclose(handle);
#endif
    }

    DxcCreateInstanceProc create;
    DxcCreateInstance2Proc create2;

private:
    HMODULE handle;
};

template <class T> class Ptr {
public:
    Ptr() = default;
    Ptr(Ptr &&other) : object(other.object) { other.object = nullptr; }
    ~Ptr() {
        if (object) object->Release();
    }
    T *operator->() const { return object; }
    operator T *() const { return object; }
    T **operator&() { return &object; }

private:
    T *object = nullptr;
};

// The two arguments with which a method is asked for an interface.
template <class T> GUID iid_of(const Ptr<T> &) { return __uuidof(T); }
#define INTO(pointer) iid_of(pointer), (void **)&pointer

#define MUST(call)                                                                                 \
    do {                                                                                           \
        HRESULT status_ = (call);                                                                  \
        if (FAILED(status_)) {                                                                     \
            printf("line %d: %s fails with %08x\n", __LINE__, #call, (unsigned)status_);           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

template <class T> Ptr<T> make(const Library &library, REFCLSID clsid) {
    Ptr<T> object;
    MUST(library.create(clsid, INTO(object)));
    return object;
}

// ASCII text, with forward slashes on every system.
inline std::string narrow(const wchar_t *text) {
    if (!text) return "(null)";
    std::string result;
    for (; *text; text++) result += *text == L'\\' ? '/' : (char)*text;
    return result;
}

// Takes a BSTR, which WinAdapter.cpp would free like this.
inline std::string take(BSTR text) {
    std::string result = narrow(text);
#ifdef _WIN32
    SysFreeString(text);
#else
    if (text) free((uint32_t *)text - 1);
#endif
    return result;
}

inline std::string contents(IDxcBlob *blob) {
    if (!blob || blob->GetBufferSize() == 0) return "";
    return std::string((const char *)blob->GetBufferPointer(), blob->GetBufferSize());
}

inline DxcBuffer buffer_of(IDxcBlob *blob) {
    return {blob->GetBufferPointer(), blob->GetBufferSize(), 0};
}

inline HRESULT status_of(IDxcOperationResult *result) {
    HRESULT status;
    MUST(result->GetStatus(&status));
    return status;
}
