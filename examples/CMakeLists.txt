add_subdirectory(lj_demo)
