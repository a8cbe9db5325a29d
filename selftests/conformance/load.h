/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOAD_H
#define LOAD_H

/* Loads $MODULE afresh, for all users. It refuses to outside a test guest. */
void reload_module(void);

/* These return 0 or -errno. */
int load_module(void);
int unload_module(void);

#endif
