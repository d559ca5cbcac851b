cmake_minimum_required(VERSION 3.21)
project(firmware C)

add_subdirectory(generated)
add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE roundsmith::hight)
target_link_options(firmware PRIVATE -nostartfiles -T${CMAKE_SOURCE_DIR}/board.ld -Wl,--gc-sections)
