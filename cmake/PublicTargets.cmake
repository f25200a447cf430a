# The targets that a parent project uses, the same as find_package(cuguard) gives.

include(cuguardLink)
cuguard_define_link_targets(${CUGUARD_LIB_DIR} ${PROJECT_SOURCE_DIR}/include)
add_dependencies(cuguard_link cuguard_link_stub cuguard_launcher)
add_executable(cuguard::launcher ALIAS cuguard_launcher)
