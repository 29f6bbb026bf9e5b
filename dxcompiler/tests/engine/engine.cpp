// Does with a dxcompiler library what an engine does, through Microsoft's own dxcapi.h.
//
//     engine LIBRARY OUT.dxil          prints what it sees, which must not depend on the library
//     engine LIBRARY THREADS COUNT     compiles COUNT different shaders, and prints its memory
//     engine LIBRARY --validate FILE   fails unless the library accepts the container
#include "host.h"

#include <atomic>
#include <cstring>
#include <map>
#include <set>
#ifndef _WIN32
#include <thread>
#endif

static const char *const SOURCE = R"hlsl(#include "sub\lighting.h"
#include <scene.h>
[RootSignature("CBV(b1), DescriptorTable(SRV(t2, space = 1)), StaticSampler(s0)")]
float4 Shade(float4 position : SV_Position, float2 uv : TEXCOORD1) : SV_Target {
    return albedo.Sample(bilinear, uv) * light(tint) * SCALE;
}
)hlsl";

static const char *const ROOT_SIGNATURES = R"hlsl(
#define FITS "CBV(b1), DescriptorTable(SRV(t0, numDescriptors = 8, space = 1)), StaticSampler(s0)"
#define LACKS "CBV(b1)"
)hlsl";

// Serves files from memory, and lives on the stack.
class Includes : public IDxcIncludeHandler {
public:
    explicit Includes(IDxcUtils *utils) : utils(utils) {}

    HRESULT STDMETHODCALLTYPE LoadSource(LPCWSTR name, IDxcBlob **source) override {
        requests.push_back(narrow(name));
        auto file = files.find(narrow(name));
        *source = nullptr;
        if (file == files.end()) return E_FAIL;
        const std::string &text = file->second;
        return utils->CreateBlob(text.data(), text.size(), DXC_CP_UTF8, (IDxcBlobEncoding **)source);
    }
    HRESULT STDMETHODCALLTYPE QueryInterface(REFIID, void **) override { return E_NOINTERFACE; }
    ULONG STDMETHODCALLTYPE AddRef() override { return 2; }
    ULONG STDMETHODCALLTYPE Release() override { return 1; }

    std::map<std::string, std::string> files = {
        {"./shaders/sub/lighting.h", "#include \"../common.h\"\n#include \"./one.h\"\n"
                                     "float4 light(float3 c) { return float4(c, ONE); }\n"},
        {"./shaders/sub/../common.h", "#pragma once\n"},
        {"./inc/../lib/./one.h", "#define ONE 1\n"},
        {"./inc/../lib/scene.h", "cbuffer Scene : register(b1) { float4x4 view; float3 tint; };\n"
                                 "Texture2D albedo : register(t2, space1);\n"
                                 "SamplerState bilinear : register(s0);\n"},
    };
    std::vector<std::string> requests;

private:
    IDxcUtils *utils;
};

struct Engine {
    const Library &library;
    Ptr<IDxcUtils> utils = make<IDxcUtils>(library, CLSID_DxcUtils);
    Ptr<IDxcCompiler3> compiler = make<IDxcCompiler3>(library, CLSID_DxcCompiler);
    Includes includes{utils};

    Ptr<IDxcResult> run(const std::string &source, std::vector<LPCWSTR> arguments) {
        DxcBuffer buffer = {source.data(), source.size(), DXC_CP_UTF8};
        Ptr<IDxcResult> result;
        MUST(compiler->Compile(&buffer, arguments.data(), arguments.size(), &includes, INTO(result)));
        return result;
    }

    Ptr<IDxcResult> compile(const std::string &source, std::vector<LPCWSTR> flags = {}) {
        flags.insert(flags.end(), {L"-I", L"inc/../lib"});
        DxcDefine define = {L"SCALE", L"2"};
        Ptr<IDxcCompilerArgs> built;
        MUST(utils->BuildArguments(L"shaders/main.hlsl", L"Shade", L"ps_6_0", flags.data(),
                                   flags.size(), &define, 1, &built));
        return run(source, {built->GetArguments(), built->GetArguments() + built->GetCount()});
    }
};

static Ptr<IDxcBlob> output(IDxcResult *result, DXC_OUT_KIND kind) {
    Ptr<IDxcBlob> blob;
    MUST(result->GetOutput(kind, INTO(blob), nullptr));
    return blob;
}

static void show_blob(const char *title, IDxcBlob *blob) {
    Ptr<IDxcBlobEncoding> encoded;
    Ptr<IDxcBlobUtf8> utf8;
    Ptr<IDxcBlobWide> wide;
    BOOL is_known = false;
    UINT32 code_page = 0;
    if (SUCCEEDED(blob->QueryInterface(INTO(encoded)))) encoded->GetEncoding(&is_known, &code_page);
    printf("%s: code page %u, utf8 %d, wide %d\n", title, is_known ? code_page : 0,
           SUCCEEDED(blob->QueryInterface(INTO(utf8))), SUCCEEDED(blob->QueryInterface(INTO(wide))));
}

static void show_outputs(const char *title, IDxcResult *result) {
    printf("%s: status %08x, primary %d\n", title, (unsigned)status_of(result), result->PrimaryOutput());
    for (unsigned number = DXC_OUT_OBJECT; number <= DXC_OUT_REMARKS; number++) {
        if (!result->HasOutput((DXC_OUT_KIND)number)) continue;
        Ptr<IDxcBlob> blob;
        Ptr<IDxcBlobWide> name;
        MUST(result->GetOutput((DXC_OUT_KIND)number, INTO(blob), &name));
        // DXC 1.8 warns of every container that it cannot sign.
        bool is_filled = blob->GetBufferSize() > 0 && (number != DXC_OUT_ERRORS || FAILED(status_of(result)));
        printf("  %u is %s, named %s", number, is_filled ? "filled" : "empty",
               narrow(name ? name->GetStringPointer() : nullptr).c_str());
        show_blob("", blob);
    }
}

static void check_blobs(Engine &engine) {
    for (UINT32 code_page : {DXC_CP_ACP, DXC_CP_UTF8}) {
        for (std::string text : {std::string("abc"), std::string("abc", 4), std::string(),
                                 std::string("\xEF\xBB\xBFz")}) {
            Ptr<IDxcBlobEncoding> copy, pinned;
            Ptr<IDxcBlobUtf8> utf8;
            Ptr<IDxcBlobWide> wide;
            MUST(engine.utils->CreateBlob(text.data(), text.size(), code_page, &copy));
            MUST(engine.utils->CreateBlobFromPinned(text.data(), text.size(), code_page, &pinned));
            MUST(engine.utils->GetBlobAsUtf8(pinned, &utf8));
            MUST(engine.utils->GetBlobAsWide(copy, &wide));
            printf("sizes %d and %d, lengths %d and %d\n", (int)copy->GetBufferSize(),
                   (int)pinned->GetBufferSize(), (int)utf8->GetStringLength(),
                   (int)wide->GetStringLength());
            show_blob("  copy", copy);
            show_blob("  pinned", pinned);
        }
    }
    Ptr<IDxcIncludeHandler> disk;
    Ptr<IDxcBlob> file, missing;
    MUST(engine.utils->CreateDefaultIncludeHandler(&disk));
    MUST(disk->LoadSource(L"./host.h", &file));
    printf("host.h has %d bytes; a missing file gives %08x\n", (int)file->GetBufferSize(),
           (unsigned)disk->LoadSource(L"./missing.h", &missing));

    Ptr<IStream> stream;
    char start[8] = {};
    ULONG read = 0;
    LARGE_INTEGER offset = {};
    offset.QuadPart = 3;
    STATSTG status;
    MUST(engine.utils->CreateReadOnlyStreamFromBlob(file, &stream));
    MUST(stream->Seek(offset, STREAM_SEEK_SET, nullptr));
    MUST(stream->Read(start, 4, &read));
    MUST(stream->Stat(&status, STATFLAG_NONAME));
    printf("its stream has %d, with %d of '%s'\n", (int)status.cbSize.QuadPart, (int)read, start);
}

static void check_failures(Engine &engine) {
    auto broken = engine.compile(std::string(SOURCE) + "static int x = nothing;");
    show_outputs("an error", broken);
    std::string errors = contents(output(broken, DXC_OUT_ERRORS));
    printf("%s\n", errors.substr(0, errors.find("error: ")).c_str());
    show_outputs("an unknown flag", engine.compile(SOURCE, {L"-nonsense"}));
    show_outputs("wide errors", engine.compile("?", {L"-encoding", L"wide"}));
}

static void check_arguments(Engine &engine) {
    LPCWSTR flags[] = {L"-T", L"vs_6_0", L"-Eother", L"-O1"};
    DxcDefine defines[] = {{L"A", nullptr}, {L"B", L"2"}};
    LPCSTR more[] = {"-Zpr"};
    Ptr<IDxcCompilerArgs> built;
    MUST(engine.utils->BuildArguments(L"a.hlsl", L"f", L"ps_6_0", flags, 4, defines, 2, &built));
    MUST(built->AddArgumentsUTF8(more, 1));
    for (UINT32 index = 0; index < built->GetCount(); index++)
        printf("%s ", narrow(built->GetArguments()[index]).c_str());
    printf("\n");

    const char *source = "#if A != 1\n#error\n#endif\n[numthreads(1, 1, 1)] void f() {}";
    show_outputs("values after a space", engine.run(source, {L"-T cs_6_0", L"-E f", L"-D A=1"}));
    show_outputs("two names", engine.run(source, {L"a", L"-Tcs_6_0", L"/Ef", L"-DA", L"", L"b"}));
    show_outputs("-P", engine.compile(SOURCE, {L"-P", L"-Fi", L"out.i"}));
    show_outputs("-M", engine.compile(SOURCE, {L"-M"}));
}

static void show_reflection(ID3D12ShaderReflection *reflection) {
    D3D12_SHADER_DESC shader;
    MUST(reflection->GetDesc(&shader));
    for (UINT index = 0; index < shader.BoundResources; index++) {
        D3D12_SHADER_INPUT_BIND_DESC bound;
        MUST(reflection->GetResourceBindingDesc(index, &bound));
        printf("  %s: type %d at %u in space %u\n", bound.Name, bound.Type, bound.BindPoint, bound.Space);
    }
    for (UINT index = 0; index < shader.InputParameters; index++) {
        D3D12_SIGNATURE_PARAMETER_DESC input;
        MUST(reflection->GetInputParameterDesc(index, &input));
        printf("  %s%u in register %u\n", input.SemanticName, input.SemanticIndex, input.Register);
    }
    ID3D12ShaderReflectionConstantBuffer *scene = reflection->GetConstantBufferByName("Scene");
    D3D12_SHADER_BUFFER_DESC buffer;
    MUST(scene->GetDesc(&buffer));
    for (UINT index = 0; index < buffer.Variables; index++) {
        D3D12_SHADER_VARIABLE_DESC variable;
        D3D12_SHADER_TYPE_DESC type;
        MUST(scene->GetVariableByIndex(index)->GetDesc(&variable));
        MUST(scene->GetVariableByIndex(index)->GetType()->GetDesc(&type));
        printf("  %s %s at %u, flags %u\n", type.Name, variable.Name, variable.StartOffset, variable.uFlags);
    }
}

static void show_parts(Engine &engine, const char *title, IDxcBlob *container) {
    auto reader = make<IDxcContainerReflection>(engine.library, CLSID_DxcContainerReflection);
    UINT32 count, index;
    MUST(reader->Load(container));
    MUST(reader->GetPartCount(&count));
    // Their order is free, but for the last.
    std::set<std::string> names;
    UINT32 kind = 0;
    for (UINT32 part = 0; part < count; part++) {
        MUST(reader->GetPartKind(part, &kind));
        names.emplace((const char *)&kind, 4);
    }
    printf("%s, ending in %.4s:", title, (const char *)&kind);
    for (const std::string &name : names) printf(" %s", name.c_str());
    printf("; %08x, %08x\n", (unsigned)reader->FindFirstPartKind(DXC_FOURCC('N', 'O', 'N', 'E'), &index),
           (unsigned)reader->GetPartKind(count, &index));
}

static void check_reflection(Engine &engine, IDxcResult *result) {
    auto separate = output(result, DXC_OUT_REFLECTION);
    DxcBuffer buffer = buffer_of(separate);
    Ptr<ID3D12ShaderReflection> reflection, from_container;
    MUST(engine.utils->CreateReflection(&buffer, INTO(reflection)));
    show_reflection(reflection);

    auto reader = make<IDxcContainerReflection>(engine.library, CLSID_DxcContainerReflection);
    UINT32 index;
    MUST(reader->Load(output(result, DXC_OUT_OBJECT)));
    MUST(reader->FindFirstPartKind(DXC_PART_DXIL, &index));
    MUST(reader->GetPartReflection(index, INTO(from_container)));
    show_reflection(from_container);
}

static void check_pdb(Engine &engine, IDxcResult *result) {
    auto file = output(result, DXC_OUT_PDB);
    auto pdb = make<IDxcPdbUtils>(engine.library, CLSID_DxcPdbUtils);
    MUST(pdb->Load(file));
    BSTR entry, profile, name, main_file, text;
    MUST(pdb->GetEntryPoint(&entry));
    MUST(pdb->GetTargetProfile(&profile));
    MUST(pdb->GetName(&name));
    MUST(pdb->GetMainFileName(&main_file));
    for (BSTR word : {entry, profile, name, main_file}) printf("%s ", take(word).c_str());
    UINT32 sources, defines;
    MUST(pdb->GetSourceCount(&sources));
    MUST(pdb->GetDefineCount(&defines));
    MUST(pdb->GetDefine(0, &text));
    Ptr<IDxcBlobEncoding> source;
    Ptr<IDxcBlob> hash, digest, container;
    MUST(pdb->GetSource(0, &source));
    MUST(pdb->GetHash(&hash));
    MUST(engine.utils->GetPDBContents(file, &digest, &container));
    printf("full %d, %u sources, %u defines from %s, same source %d, same hash %d and %d\n",
           (int)pdb->IsFullPDB(), sources, defines, take(text).c_str(),
           strcmp(contents(source).c_str(), SOURCE) == 0,
           contents(hash) == contents(output(result, DXC_OUT_SHADER_HASH)),
           contents(hash).substr(4) == contents(digest));

    Ptr<IDxcPdbUtils2> newer;
    Ptr<IDxcBlobWide> wide_entry;
    MUST(pdb->QueryInterface(INTO(newer)));
    MUST(newer->GetEntryPoint(&wide_entry));
    printf("%s, reference %d\n", narrow(wide_entry->GetStringPointer()).c_str(), (int)newer->IsPDBRef());
}

static void check_builder(Engine &engine, IDxcBlob *container) {
    for (LPCWSTR macro : {L"FITS", L"LACKS"}) {
        auto compiled = engine.run(ROOT_SIGNATURES, {L"-T", L"rootsig_1_1", L"-E", macro});
        auto alone = output(compiled, DXC_OUT_OBJECT);
        DxcBuffer buffer = buffer_of(alone);
        void *data;
        UINT32 size;
        Ptr<IDxcBlobEncoding> signature, secret;
        MUST(engine.utils->GetDxilContainerPart(&buffer, DXC_PART_ROOT_SIGNATURE, &data, &size));
        MUST(engine.utils->CreateBlob(data, size, 0, &signature));
        MUST(engine.utils->CreateBlob("mine", 4, 0, &secret));

        auto builder = make<IDxcContainerBuilder>(engine.library, CLSID_DxcContainerBuilder);
        MUST(builder->Load(container));
        printf("refusals: %08x", (unsigned)builder->RemovePart(DXC_PART_DXIL));
        printf(" %08x", (unsigned)builder->RemovePart(DXC_PART_PRIVATE_DATA));
        printf(" %08x\n", (unsigned)builder->AddPart(DXC_PART_ROOT_SIGNATURE, signature));
        MUST(builder->RemovePart(DXC_PART_REFLECTION_DATA));
        MUST(builder->RemovePart(DXC_PART_ROOT_SIGNATURE));
        MUST(builder->AddPart(DXC_PART_PRIVATE_DATA, secret));
        MUST(builder->AddPart(DXC_PART_ROOT_SIGNATURE, signature));
        Ptr<IDxcOperationResult> built;
        Ptr<IDxcBlob> edited;
        MUST(builder->SerializeContainer(&built));
        printf("%s: %08x\n", narrow(macro).c_str(), (unsigned)status_of(built));
        if (FAILED(status_of(built))) continue;
        MUST(built->GetResult(&edited));
        show_parts(engine, "edited", edited);
    }
}

static void check_older_compiler(Engine &engine) {
    Ptr<IDxcCompiler2> compiler;
    Ptr<IDxcLibrary> library;
    Ptr<IDxcBlobEncoding> source, listing;
    MUST(engine.compiler->QueryInterface(INTO(compiler)));
    MUST(engine.utils->QueryInterface(INTO(library)));
    MUST(library->CreateBlobWithEncodingFromPinned(SOURCE, strlen(SOURCE), DXC_CP_UTF8, &source));
    LPCWSTR flags[] = {L"-Zi", L"-I", L"inc/../lib", L"-DSCALE"};
    Ptr<IDxcOperationResult> plain, with_debug;
    Ptr<IDxcBlob> embedded, stripped, pdb;
    LPWSTR name;
    MUST(compiler->Compile(source, L"shaders/main.hlsl", L"Shade", L"ps_6_0", flags, 4, nullptr, 0,
                           &engine.includes, &plain));
    MUST(compiler->CompileWithDebug(source, L"shaders/main.hlsl", L"Shade", L"ps_6_0", flags, 4,
                                    nullptr, 0, &engine.includes, &with_debug, &name, &pdb));
    MUST(plain->GetResult(&embedded));
    MUST(with_debug->GetResult(&stripped));
    show_parts(engine, "Compile", embedded);
    show_parts(engine, "CompileWithDebug", stripped);
    printf("the PDB's name has %d characters\n", (int)narrow(name).size());
    CoTaskMemFree(name);
    MUST(compiler->Disassemble(stripped, &listing));
    printf("disassembled %d\n", contents(listing).find("define void @Shade()") != std::string::npos);
}

static void check_everything(const Library &library, const char *destination) {
    Engine engine{library};
    auto result = engine.compile(SOURCE, {L"-Zi", L"-Fo", L"a.dxil", L"-Fd", L"a.pdb", L"-Fre", L"a.ref"});
    for (const std::string &name : engine.includes.requests) printf("asked for %s\n", name.c_str());
    MUST(status_of(result));
    show_outputs("a shader", result);
    auto container = output(result, DXC_OUT_OBJECT);
    show_parts(engine, "its parts", container);
    FILE *file = fopen(destination, "wb");
    fwrite(container->GetBufferPointer(), 1, container->GetBufferSize(), file);
    fclose(file);

    auto validator = make<IDxcValidator>(library, CLSID_DxcValidator);
    Ptr<IDxcOperationResult> verdict;
    MUST(validator->Validate(container, DxcValidatorFlags_InPlaceEdit, &verdict));
    printf("validated: %08x\n", (unsigned)status_of(verdict));

    check_blobs(engine);
    check_failures(engine);
    check_arguments(engine);
    check_reflection(engine, result);
    check_pdb(engine, result);
    check_builder(engine, container);
    check_older_compiler(engine);
}

static void validate_file(const Library &library, const std::string &name) {
    Ptr<IDxcBlobEncoding> container;
    Ptr<IDxcOperationResult> verdict;
    std::wstring wide_name(name.begin(), name.end());
    MUST(make<IDxcUtils>(library, CLSID_DxcUtils)->LoadFile(wide_name.c_str(), nullptr, &container));
    MUST(make<IDxcValidator>(library, CLSID_DxcValidator)->Validate(container, 0, &verdict));
    MUST(status_of(verdict));
}

#ifndef _WIN32
static long resident_mebibytes() {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages >> 8;
}

// Every compile has a header that no other has, as if someone never stopped editing.
static void compile_many(const Library &library, int threads, int count) {
    std::atomic<int> next{0};
    std::vector<std::thread> workers;
    for (int thread = 0; thread < threads; thread++) {
        workers.emplace_back([&] {
            for (int turn; (turn = ++next) <= count;) {
                Engine engine{library};
                std::string &header = engine.includes.files["./inc/../lib/scene.h"];
                header += "int unused() { return " + std::to_string(turn) + "; }\n";
                header += "//" + std::string(8 << 10, '.');
                MUST(status_of(engine.compile(SOURCE, {L"-Zi"})));
                if (turn % (count / 10) == 0) printf("%6d compiles: %ld MiB\n", turn, resident_mebibytes());
            }
        });
    }
    for (std::thread &worker : workers) worker.join();
}
#endif

int main(int count, char **words) {
    if (count == 3) {
        check_everything(Library(words[1]), words[2]);
        return 0;
    }
    if (count == 4 && strcmp(words[2], "--validate") == 0) {
        validate_file(Library(words[1]), words[3]);
        return 0;
    }
#ifndef _WIN32
    if (count == 4 && atoi(words[3]) >= 10) {
        compile_many(Library(words[1]), atoi(words[2]), atoi(words[3]));
        return 0;
    }
#endif
    fprintf(stderr, "usage: engine LIBRARY (OUT.dxil | THREADS COUNT | --validate FILE)\n");
    return 2;
}
