/* SPDX-License-Identifier: MIT */
#ifndef USERS_BROKERS_H
#define USERS_BROKERS_H

/*
 * Returns once no broker that was started on demand has a claim. Until then the
 * system's would grant their cards a second time. They get no new claims
 * meanwhile, since the system's folder exists.
 */
void await_users_brokers(void);

#endif
