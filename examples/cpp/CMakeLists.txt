cmake_minimum_required(VERSION 3.20)
project(arena_client CXX)

set(CMAKE_CXX_STANDARD 17)
set(CHECKOUT ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(BW_BUILD ${CHECKOUT}/target/release CACHE PATH "Where Cargo has built bw-cli and bw-c")
find_program(BW bw PATHS ${BW_BUILD} NO_DEFAULT_PATH REQUIRED)
find_library(BIGWORLD NAMES libbigworld.a bigworld PATHS ${BW_BUILD} NO_DEFAULT_PATH REQUIRED)
find_package(Threads REQUIRED)

# The stubs are made again whenever a definition changes.
set(RES ${CHECKOUT}/defs-fixtures/arena/res)
set(GENERATED ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB_RECURSE DEFINITIONS CONFIGURE_DEPENDS ${RES}/*.def ${RES}/*.xml)
add_custom_command(
    OUTPUT ${GENERATED}/stamp
    COMMAND ${BW} defs generate cpp -q -r ${RES} -o ${GENERATED}
    COMMAND ${CMAKE_COMMAND} -E touch ${GENERATED}/stamp
    DEPENDS ${DEFINITIONS} ${BW})

add_executable(arena_client main.cpp ${GENERATED}/stamp)
target_include_directories(arena_client PRIVATE ${GENERATED})
target_link_libraries(arena_client PRIVATE ${BIGWORLD} Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
    target_link_libraries(arena_client PRIVATE ws2_32 ntdll userenv)
endif()
