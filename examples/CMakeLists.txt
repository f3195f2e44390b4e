cmake_minimum_required(VERSION 4.4)
project(tangentia_examples LANGUAGES CXX)

find_package(tangentia REQUIRED)

add_executable(forecast forecast.cpp)
target_link_libraries(forecast PRIVATE tangentia::tangentia)
