"""Rewrites the rows of the API table from headers, and keeps what it says that each one means."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path

OBJECTS = Path(__file__).parent.parent / "src" / "model" / "objects.hpp"
UNDECIDED = "undecided"
NO_TWIN = "-"


@dataclass(frozen=True)
class Api:
    name: str
    headers: str
    status: str
    version_macro: str = "CUDART_VERSION"
    # Users write a function's name without its _v2, but for cuDNN's.
    hides_versions: bool = True

    @property
    def has_operands(self) -> bool:
        return self.name not in ("driver", "runtime", "nvrtc")


APIS = (
    Api("driver", "cuda.h", "CUresult"),
    Api("runtime", "cuda_runtime_api.h", "cudaError_t"),
    Api("cudnn", "cudnn.h", "cudnnStatus_t", "CUDNN_VERSION", hides_versions=False),
    Api("cublas", "cublas_v2.h cublasLt.h", "cublasStatus_t"),
    Api("cufft", "cufftXt.h", "cufftResult"),
    Api("curand", "curand.h", "curandStatus_t"),
    Api("cusparse", "cusparse.h", "cusparseStatus_t"),
    Api("cusolver", "cusolverDn.h cusolverSp.h cusolverRf.h", "cusolverStatus_t"),
    Api("nvrtc", "cuda.h", "nvrtcResult"),
)

# What runtimes and nvcc's code call, and the public headers do not declare.
LAUNCH = "(void* kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream);"
UNDECLARED = {
    "driver": """
        #undef cuDevicePrimaryCtxRelease
        #undef cuDevicePrimaryCtxReset
        #undef cuIpcOpenMemHandle
        CUresult cuDevicePrimaryCtxRelease(CUdevice dev);
        CUresult cuDevicePrimaryCtxReset(CUdevice dev);
        CUresult cuIpcOpenMemHandle(CUdeviceptr* pdptr, CUipcMemHandle handle, unsigned Flags);
    """,
    "runtime": f"""
        cudaError_t __cudaRegisterFunction(void** binary, void* host_function, char* name,
            char* device_name, int threads, void* thread, void* block, void* block_size,
            void* grid_size, int* warp_size);
        #if CUDART_VERSION >= 12080
        cudaError_t __cudaLaunchKernel{LAUNCH}
        cudaError_t __cudaLaunchKernel_ptsz{LAUNCH}
        #endif
    """,
    # The only one of NVRTC's that matters, which spares fetching its header.
    "nvrtc": "nvrtcResult nvrtcGetCUBIN(void* program, char* cubin);",
}

# The compiler says what a type is: only it can see through the headers' typedefs.
PROBE = """
#include <cstdio>
#include <type_traits>
template <class T> constexpr const char* kObject = nullptr;
template <> constexpr const char* kObject<struct cudaArray*> = "CUarray";
template <> constexpr const char* kObject<struct cudaMipmappedArray*> = "CUmipmappedArray";
%s
// The only structures of floats that are passed by value are complex numbers.
template <class T>
concept Floating = std::is_floating_point_v<T> || std::is_floating_point_v<decltype(T::x)>;
// Numbers, or an array of pointers; and not some structure of the library's.
template <class T> concept Element = std::is_object_v<T> && sizeof(T) <= 16;
template <class T> constexpr int kElementBytes = std::is_void_v<T> ? 0 : -1;
template <Element T> constexpr int kElementBytes<T> = sizeof(T);
template <class T> void classify() {
  using Target = std::remove_pointer_t<T>;
  constexpr auto kUsed = kObject<std::remove_const_t<Target>*>;
  constexpr auto kGiven = kObject<std::remove_const_t<std::remove_pointer_t<Target>>*>;
  constexpr int kWords = (sizeof(T) + 7) / 8;
  if (std::is_pointer_v<T> && kUsed) printf("In<k_%%s>\\n", kUsed);
  else if (std::is_pointer_v<Target> && !std::is_const_v<Target> && kGiven)
    printf("Out<k_%%s>\\n", kGiven);
  else if (Floating<T>) printf(kWords == 1 ? "Float\\n" : "Floats<%%d>\\n", kWords);
  else if (HAS_OPERANDS && std::is_pointer_v<T> && kElementBytes<Target> >= 0)
    printf("Data<%%d>\\n", kElementBytes<Target>);
  else if (HAS_OPERANDS && sizeof(T) == 4) printf("Int\\n");
  else printf(kWords == 1 ? "Word\\n" : "Words<%%d>\\n", kWords);
}
template <class T> void parameter(void (*)(T)) { classify<T>(); }
int main() { printf("%%d\\n", %s); %s }
"""

# A cuFFT plan is an int, which the compiler cannot tell from any other.
PLANS = {"cufftHandle": "In<k_cufftHandle>", "cufftHandle*": "Out<k_cufftHandle>"}


@dataclass(frozen=True)
class Row:
    api: str
    symbol: str
    name: str
    twin_of: str
    since: int
    effect: str
    hook: str
    parameters: str

    @property
    def signature(self) -> str:
        return re.sub(r" \w+(?=,|$)", "", self.parameters)

    def __str__(self) -> str:
        return "CUGUARD_FUNCTION({}, {}, {}, {}, {}, {}, {}, ({}))\n".format(*astuple(self))


class Headers:
    """One API, as the headers of one release declare it."""

    def __init__(self, api: Api, folders: list[Path]) -> None:
        self.api = api
        self.folder = folders[0]
        headers = ["cuda.h", "cuda_runtime_api.h", *api.headers.split()]
        self.source = "".join(f"#include <{header}>\n" for header in headers)
        self.compiler = ["g++", "-std=c++20", "-w", *(f"-I{f}" for f in folders), "-xc++", "-"]

    def compile(self, source: str, *flags: str) -> str:
        return subprocess.check_output([*self.compiler, *flags], input=source, text=True)

    def preprocess(self, *flags: str) -> str:
        text = self.compile(self.source + UNDECLARED.get(self.api.name, ""), "-E", "-P", *flags)
        return re.sub(r'__attribute__ *\(\(visibility *\("default"\)\)\)', "", text)

    def probe(self, types: list[str], text: str) -> tuple[int, dict[str, str]]:
        """The release's version, and what the table calls each type."""
        objects = re.findall(r"^CUGUARD_OBJECT\((\w+)", OBJECTS.read_text(), re.MULTILINE)
        declared = set(re.findall(r"\w+", text)) - set(PLANS)
        names = "".join(
            f'template <> constexpr const char* kObject<{name}> = "{name}";\n'
            for name in objects
            if name in declared
        )
        calls = "".join(f"parameter((void (*)({each}))0);\n" for each in types)
        with tempfile.TemporaryDirectory() as folder:
            source = self.source + PROBE % (names, self.api.version_macro, calls)
            self.compile(source, f"-DHAS_OPERANDS={self.api.has_operands:d}", f"-o{folder}/probe")
            release, *kinds = subprocess.check_output(f"{folder}/probe", text=True).split()
        return int(release), {t: PLANS.get(t.replace(" ", ""), k) for t, k in zip(types, kinds)}

    def rows(self) -> Iterator[Row]:
        text = self.preprocess() + self.preprocess("-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
        pattern = rf"\b{self.api.status}\s+((?:__)?(?:cu|nvrtc)\w+)\s*\(([^;{{}}]*)\)\s*;"
        functions = {name: split_parameters(rest) for name, rest in re.findall(pattern, text)}
        types = sorted({type_ for each in functions.values() for type_, _ in each})
        release, kinds = self.probe(types, text)
        versions = driver_versions(self.folder) if self.api.name == "driver" else {}
        for symbol, parameters in functions.items():
            original = re.sub(r"_pt(ds|sz)$", "", symbol)
            name, _, number = re.sub(r"_v(\d)$", r" \1", original).partition(" ")
            since = versions[name][int(number or 1) - 1] if name in versions else release
            yield Row(
                self.api.name,
                symbol,
                name.removeprefix("__") if self.api.hides_versions else original,
                original if original != symbol else NO_TWIN,
                since,
                UNDECIDED,
                UNDECIDED,
                ", ".join(f"{kinds[type_]} {label}" for type_, label in parameters),
            )


def split_parameters(text: str) -> list[tuple[str, str]]:
    """Each parameter's type and name."""
    parameters = []
    for declaration in text.split(",") if text.strip() not in ("", "void") else []:
        declaration = " ".join(declaration.partition("=")[0].split())
        parts = re.fullmatch(r"(.*[ *])(\w+) ?(\[.*\])?", declaration)
        type_, name = (parts[1] + (parts[3] or ""), parts[2]) if parts else (declaration, "unnamed")
        parameters.append((type_.strip(), name))
    return parameters


def driver_versions(folder: Path) -> dict[str, list[int]]:
    """For each name, the versions for which cuGetProcAddress gives its _v1, _v2 and so on."""
    text = (folder / "cudaTypedefs.h").read_text()
    versions: dict[str, list[int]] = {}
    for name, version in set(re.findall(r"\bPFN_(cu\w+?)_v(\d{4,})\b", text)):
        versions[name] = sorted([*versions.get(name, []), int(version)])
    return versions


def read_releases(folders: list[Path]) -> list[Row]:
    """One row for each signature that a symbol has had, with the earliest version that has it."""
    toolkit = next(folder for folder in reversed(folders) if (folder / "cuda.h").exists())
    rows: dict[tuple[str, str], Row] = {}
    for folder in folders:
        for api in APIS:
            if not (folder / api.headers.split()[0]).exists():
                continue
            for row in Headers(api, [folder, toolkit]).rows():
                known = rows.setdefault((row.symbol, row.signature), row)
                rows[row.symbol, row.signature] = min(known, row, key=lambda each: each.since)
    return sorted(rows.values(), key=lambda row: (row.symbol, -row.since))


def read_table(text: str) -> list[Row]:
    lines = re.findall(r"^CUGUARD_FUNCTION\((.*), \((.*)\)\)$", text, re.MULTILINE)
    columns = [(*head.split(", "), parameters) for head, parameters in lines]
    return [Row(a, s, n, t, int(since), e, h, p) for a, s, n, t, since, e, h, p in columns]


def with_meanings(rows: list[Row], earlier: list[Row]) -> Iterator[Row]:
    decided = {(row.symbol, row.signature): row for row in earlier}
    for row in rows:
        original = row.symbol if row.twin_of == NO_TWIN else row.twin_of
        meaning = decided.get((original, row.signature), row)
        yield replace(row, effect=meaning.effect, hook=meaning.hook)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("headers", type=Path, nargs="+", help="a folder for each release")
    args = parser.parse_args()

    text = args.table.read_text()
    rows = list(with_meanings(read_releases(args.headers), read_table(text)))
    preface = text.partition("\nCUGUARD_FUNCTION(")[0]
    args.table.write_text(preface + "\n" + "".join(map(str, rows)))
    undecided = [row.symbol for row in rows if row.effect == UNDECIDED]
    if undecided:
        sys.exit(f"give these an effect and a hook in {args.table}: {' '.join(undecided)}")


if __name__ == "__main__":
    main()
