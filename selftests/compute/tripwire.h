/* SPDX-License-Identifier: GPL-2.0 */
/* Holds a call at its first touch of a page, so that a test can act in the middle of it. */
#ifndef SELFTESTS_COMPUTE_TRIPWIRE_H
#define SELFTESTS_COMPUTE_TRIPWIRE_H

/*
 * On a thread of its own, @hold runs while whoever touched the page waits,
 * and then @follow, unless it is NULL. One tripwire is set at a time.
 */
void tripwire_set(void *page, void (*hold)(void *context), void (*follow)(void *context),
		  void *context);

/* Waits for those two. It ends the test if nothing touched the page. */
void tripwire_join(void);

#endif
