"""Every edit to Pyodide's loader, `pyodide.asm.mjs`. `site/host/` relies on them."""

from grader.errors import UserError

MEMORY_LIMIT_BYTES = 2**30

# (anchor, replacement), where "$&" stands for the anchor.
EDITS = [
    # Hand the dynamic linker's state to site/host/snapshot.ts, which rebuilds it on restore.
    (
        "var dlopenInternal=",
        "Module.linker={get table(){return wasmTable},get imports(){return wasmImports},"
        "addresses:GOT,libraries:LDSO,relocate:relocateExports,publish:updateGOT,"
        "merge:mergeLibSymbols,wrap:convertJsFunctionToWasm,noteSlots:updateTableMap,"
        "setSlot:setWasmTableEntry,growMemory:size=>growMemory(size),"
        "trampolineAddress:()=>__PyRuntime+HEAP32[__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET/4]};$&",
    ),
    # Report where each library was placed, and each function address that dlsym gave out.
    (
        "updateGOT(moduleExports);",
        "$&Module.onLinked({path:libName,module,exports:moduleExports,memoryBase,tableBase,"
        "metadata});",
    ),
    (
        "HEAPU32[symbolIndex>>>2>>>0]=newSymIndex}",
        "$&Module.onLookup(symbol,result)",
    ),
    # Libraries come from the host, compiled, and not from a copy that stays in the heap.
    (
        "function loadLibData(){",
        "$&return Module.compileLibrary(libName);",
    ),
    # The stock loader rescans every known symbol after each library. Visit only the new ones.
    ("var GOTHandler=", "var unresolved=[];$&"),
    (
        'rtn=GOT[symName]=new WebAssembly.Global({value:"i32",mutable:true},-1)',
        "$&;unresolved.push([symName,rtn])",
    ),
    (
        "for(var[symName,entry]of Object.entries(GOT)){if(entry.value==-1)",
        "for(var[symName,entry]of unresolved.splice(0)){if(entry.value==-1)",
    ),
    # The same allocation fails, with a MemoryError, in every host.
    ("var getHeapMax=()=>4294901760;", f"var getHeapMax=()=>{MEMORY_LIMIT_BYTES};"),
    # The loader and our worker become one script.
    ("export default _createPyodideModule;", ""),
]


def edit_loader(source: str) -> str:
    for anchor, replacement in EDITS:
        if (count := source.count(anchor)) != 1:
            raise UserError(
                f"An edit to Pyodide's loader no longer applies: {anchor!r} occurs {count} times, "
                "not once. Update grader/runtime/loader.py for this version of Pyodide."
            )
        source = source.replace(anchor, replacement.replace("$&", anchor))
    return source
