// Serves dxil.dll's validator on standard input and output, so that one start of Wine judges many containers.
//
// Every message is a 32-bit length and that many bytes. A request is a container. Its reply is two messages: the
// digest with which the validator signed it, empty after a refusal, and the validator's reasons.

#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { DIGEST_OFFSET = 4, DIGEST_SIZE = 16, SIGN_IN_PLACE = 1 };

// Each table follows an interface of dxcapi.h, as far as it is used here.
#define UNKNOWN_METHODS(Self)                               \
    HRESULT (*query_interface)(Self *, REFIID, void **);    \
    ULONG (*add_ref)(Self *);                               \
    ULONG (*release)(Self *);

typedef struct Blob Blob;
typedef struct {
    UNKNOWN_METHODS(Blob)
    void *(*pointer)(Blob *);
    SIZE_T (*size)(Blob *);
} BlobMethods;
struct Blob {
    const BlobMethods *methods;
};

typedef struct Result Result;
typedef struct {
    UNKNOWN_METHODS(Result)
    HRESULT (*status)(Result *, HRESULT *);
    HRESULT (*output)(Result *, Blob **);
    HRESULT (*errors)(Result *, Blob **);
} ResultMethods;
struct Result {
    const ResultMethods *methods;
};

typedef struct Validator Validator;
typedef struct {
    UNKNOWN_METHODS(Validator)
    HRESULT (*validate)(Validator *, Blob *, UINT32 flags, Result **);
} ValidatorMethods;
struct Validator {
    const ValidatorMethods *methods;
};

static const GUID VALIDATOR_CLASS = {0x8ca3e215, 0xf728, 0x4cf3, {0x8c, 0xdd, 0x88, 0xaf, 0x91, 0x75, 0x87, 0xa1}};
static const GUID VALIDATOR_INTERFACE = {0xa6e82bd2, 0x1fd7, 0x4826, {0x98, 0x11, 0x28, 0x57, 0xe7, 0x97, 0xf4, 0x9a}};

// dxil.dll makes no blobs, so a request is one of our own. It outlives the call, and so counts no references.
typedef struct {
    Blob blob;
    char *bytes;
    uint32_t size;
} Request;

static HRESULT request_query_interface(Blob *self, REFIID interface_id, void **object) {
    *object = NULL;
    return E_NOINTERFACE;
}

static ULONG request_count(Blob *self) { return 1; }
static void *request_pointer(Blob *self) { return ((Request *)self)->bytes; }
static SIZE_T request_size(Blob *self) { return ((Request *)self)->size; }

static const BlobMethods REQUEST_METHODS = {
    request_query_interface, request_count, request_count, request_pointer, request_size,
};

static void require(int holds, const char *failure) {
    if (!holds) {
        fprintf(stderr, "%s\n", failure);
        exit(1);
    }
}

static void send_message(const void *bytes, uint32_t size) {
    fwrite(&size, sizeof size, 1, stdout);
    fwrite(bytes, 1, size, stdout);
}

static void answer(Validator *validator, Request *request) {
    // With the digest blank, whatever stands there afterwards is the validator's own work.
    char *digest = request->bytes + DIGEST_OFFSET;
    memset(digest, 0, DIGEST_SIZE);

    Result *result;
    HRESULT status;
    Blob *errors = NULL;
    require(SUCCEEDED(validator->methods->validate(validator, &request->blob, SIGN_IN_PLACE, &result)), "no verdict");
    require(SUCCEEDED(result->methods->status(result, &status)), "no status");
    result->methods->errors(result, &errors);

    send_message(digest, SUCCEEDED(status) ? DIGEST_SIZE : 0);
    if (errors) {
        send_message(errors->methods->pointer(errors), errors->methods->size(errors));
        errors->methods->release(errors);
    } else {
        send_message("", 0);
    }
    fflush(stdout);
    result->methods->release(result);
}

int main(void) {
    // A crash must end the process, not wait in a debugger's dialog.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);

    HMODULE library = LoadLibraryA("dxil.dll");
    require(library != NULL, "cannot load dxil.dll");
    HRESULT (*create)(REFCLSID, REFIID, Validator **) = (void *)GetProcAddress(library, "DxcCreateInstance");
    Validator *validator;
    require(create && SUCCEEDED(create(&VALIDATOR_CLASS, &VALIDATOR_INTERFACE, &validator)), "no validator");

    Request request = {{&REQUEST_METHODS}};
    while (fread(&request.size, sizeof request.size, 1, stdin) == 1) {
        request.bytes = calloc(1, (size_t)request.size + DIGEST_OFFSET + DIGEST_SIZE);
        require(request.bytes && fread(request.bytes, 1, request.size, stdin) == request.size, "a request is cut short");
        answer(validator, &request);
        free(request.bytes);
    }
    return 0;
}
