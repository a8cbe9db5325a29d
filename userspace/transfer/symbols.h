/* SPDX-License-Identifier: MIT */
#ifndef TRANSFER_SYMBOLS_H
#define TRANSFER_SYMBOLS_H

#include <dlfcn.h>

/* For a table of a library's functions, whose members are named as the functions are. */
#define DECLARE_SYMBOL(name) __typeof__ (&(name))(name)
#define FIND_SYMBOL(table, library, name) ((table).name = dlsym(library, #name))

#endif
