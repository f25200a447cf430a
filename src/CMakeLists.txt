# In the checked process.
cuguard_add_layer(text)
target_include_directories(cuguard_text SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
# Without locales: the library formats text before the C++ library's constructors have run.
target_compile_definitions(cuguard_text PUBLIC "FMT_STATIC_THOUSANDS_SEPARATOR=','" FMT_USE_LOCALE=0)
cuguard_add_layer(model USES cuguard_text)
cuguard_add_layer(arch USES cuguard_text ${CUGUARD_ARCHIVE_capstone})
# Capstone's table of processors would bring in their decoders, with 80,000 relocations.
foreach(processor AArch64 ARM BPF EVM M680X M68K MOS65XX Mips PPC RISCV SH Sparc SystemZ TMS320C64x TRICORE WASM XCore)
  target_link_options(cuguard_arch INTERFACE LINKER:--defsym=${processor}_global_init=0,--defsym=${processor}_option=0)
endforeach()
cuguard_add_layer(os USES cuguard_arch Threads::Threads ${CMAKE_DL_LIBS})
cuguard_add_layer(elf USES cuguard_model cuguard_os)
cuguard_add_layer(options USES cuguard_elf)
cuguard_add_layer(device_code WITH_FOLDERS USES cuguard_elf ${CUGUARD_ARCHIVE_zstd} ${CUGUARD_ARCHIVE_lz4})
cuguard_add_layer(track USES cuguard_model cuguard_os)
cuguard_add_layer(heap)
target_compile_options(cuguard_heap PRIVATE -fno-exceptions)
cuguard_add_layer(reach USES cuguard_elf)
cuguard_add_layer(driver USES cuguard_model cuguard_os cuguard_cuda_headers)
cuguard_add_layer(checks WITH_FOLDERS USES cuguard_track cuguard_driver cuguard_device_code)
cuguard_add_layer(stack USES cuguard_elf)
cuguard_add_layer(ledger USES cuguard_model cuguard_os)
cuguard_add_layer(api USES cuguard_model cuguard_arch)
cuguard_add_layer(report/wording USES cuguard_model)
cuguard_add_layer(runtime USES cuguard_wording cuguard_checks cuguard_reach cuguard_stack cuguard_ledger cuguard_options)

# In bin/cuguard.
cuguard_add_layer(symbolize USES cuguard_elf nlohmann_json::nlohmann_json ${CUGUARD_LIBRARY_dw} ${CUGUARD_LIBRARY_elf}
  ${CUGUARD_LIBRARY_zstd})
cuguard_add_layer(report USES cuguard_api cuguard_wording cuguard_ledger cuguard_symbolize)
cuguard_add_layer(cli USES cuguard_device_code cuguard_report cuguard_options cuguard_cuda_headers ${CMAKE_DL_LIBS})
target_compile_definitions(cuguard_report PUBLIC CUGUARD_VERSION="${PROJECT_VERSION}")
target_include_directories(cuguard_report SYSTEM PRIVATE ${CUGUARD_GENERATED_DIR})

include(Page)
cuguard_embed_page()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/owners.txt)
file(READ report/owners.txt owners)
cuguard_embed(owners "${owners}")

add_executable(cuguard_launcher cli/main.cpp)
cuguard_set_output(cuguard_launcher cuguard ${CUGUARD_BIN_DIR})
cuguard_set_warnings(cuguard_launcher)
target_link_libraries(cuguard_launcher PRIVATE cuguard_cli)
# An RPATH, unlike a RUNPATH, also serves the private libraries' own dependencies.
set_target_properties(cuguard_launcher PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib/cuguard")
target_link_options(cuguard_launcher PRIVATE -static-libstdc++ -static-libgcc LINKER:--disable-new-dtags,--gc-sections)

# Below the hooks. Results are rounded exactly where the PTX says so.
cuguard_add_layer(sim/emulate WITH_FOLDERS USES cuguard_device_code)
target_compile_options(cuguard_emulate PRIVATE -ffp-contract=off -frounding-math -fno-math-errno -fno-trapping-math)
add_subdirectory(sim)
add_dependencies(cuguard_launcher cuguard_preload cuguard_sim)
