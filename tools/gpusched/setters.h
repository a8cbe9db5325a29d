/* SPDX-License-Identifier: MIT */
/* Each reads an option's argument into a field of struct options, and gives 0 or -EINVAL. */
#ifndef CLI_SETTERS_H
#define CLI_SETTERS_H

int set_flag(void *field, const char *word);
int set_text(void *field, const char *word);
int set_curve(void *field, const char *word);
int set_group(void *field, const char *word);
int set_backend(void *field, const char *word);
int set_only(void *field, const char *word);
int set_stride(void *field, const char *word);
int set_repeat(void *field, const char *word);
int set_threads(void *field, const char *word);
int set_devices(void *field, const char *word);
int set_gpus(void *field, const char *word);
int add_card(void *field, const char *word);
int set_size(void *field, const char *word);
int set_priority(void *field, const char *word);
int set_wait(void *field, const char *word);
int set_log_sizes(void *field, const char *word);

#endif
