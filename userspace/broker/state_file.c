// SPDX-License-Identifier: MIT
#include "broker/state_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "claims/checksum.h"
#include "claims/descriptors.h"
#include "common/error.h"

#define FIRST_SLOTS 16
#define SLOTS_MAX (1u << 20)
#define OPEN_FLAGS (O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
#define REMEDY "remove it once the holders of its cards have ended"

#define record_checksum(record)                                                                    \
	checksum((const char *)(record) + sizeof(uint64_t), sizeof(*(record)) - sizeof(uint64_t))

static size_t image_size(size_t slots)
{
	return sizeof(struct state_image) + slots * sizeof(struct state_slot);
}

static void publish(uint64_t *word, uint64_t value)
{
	__atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static size_t spare_copy(uint64_t current)
{
	return current == 1;
}

/* Room is allocated first, since a store to a hole on a full disk is a SIGBUS. */
static int map(struct state_file *state, size_t slots)
{
	int error = posix_fallocate(state->fd, 0, (off_t)image_size(slots));
	size_t *free_slots = reallocarray(state->free_slots, slots, sizeof(*free_slots));
	struct state_image *image;

	if (free_slots)
		state->free_slots = free_slots;
	if (error || !free_slots)
		return fail(error ?: ENOMEM, "can't extend %s: %s", state->path,
			    strerror(error ?: ENOMEM));
	image = mmap(NULL, image_size(slots), PROT_READ | PROT_WRITE, MAP_SHARED, state->fd, 0);
	if (image == MAP_FAILED)
		return fail(errno, "can't map %s: %m", state->path);
	if (state->image)
		munmap(state->image, image_size(state->slot_count));
	for (size_t slot = slots; slot-- > state->slot_count;)
		if (!image->slots[slot].current)
			free_slots[state->free_count++] = slot;
	state->image = image;
	state->slot_count = slots;
	return 0;
}

static void read_boot_id(char *id, size_t size)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	memset(id, 0, size);
	if (fd >= 0 && read(fd, id, size - 1) < 0)
		id[0] = '\0';
	close_once(&fd);
}

static int start_afresh(struct state_file *state, const char *boot_id)
{
	int error = ftruncate(state->fd, 0) ? fail(errno, "can't empty %s: %m", state->path)
					    : map(state, FIRST_SLOTS);

	if (error)
		return error;
	memcpy(state->image->boot_id, boot_id, sizeof(state->image->boot_id));
	state->image->version = STATE_VERSION;
	publish(&state->image->magic, STATE_MAGIC);
	return 0;
}

static bool is_intact(const struct state_file *state)
{
	const struct settings_record *settings = state_settings(state);

	if (state->image->current > 2 ||
	    (settings && (settings->checksum != record_checksum(settings) ||
			  settings->card_count > GPUSCHED_MAX_CARDS)))
		return false;
	for (size_t slot = 0; slot < state->slot_count; slot++) {
		const struct claim_record *record = state_claim(state, slot);

		if (state->image->slots[slot].current > 2 ||
		    (record && (!settings || record->checksum != record_checksum(record))))
			return false;
	}
	return true;
}

static int load(struct state_file *state, size_t size)
{
	struct {
		uint64_t magic;
		char boot_id[40];
		uint64_t version;
	} head = { 0 };
	char boot_id[sizeof(head.boot_id)];
	size_t slots =
		size < image_size(1) ? 0 : (size - image_size(0)) / sizeof(struct state_slot);
	int error;

	read_boot_id(boot_id, sizeof(boot_id));
	if (pread(state->fd, &head, sizeof(head), 0) < 0)
		return fail(errno, "can't read %s: %m", state->path);
	if (head.magic && (head.magic != STATE_MAGIC || size < sizeof(head)))
		return fail(EBADMSG, "%s is not a broker's state file; " REMEDY, state->path);
	if (!head.magic || memcmp(head.boot_id, boot_id, sizeof(boot_id)) != 0)
		return start_afresh(state, boot_id);
	if (head.version != STATE_VERSION)
		return fail(EBADMSG,
			    "%s has version %" PRIu64 ", and this broker reads %d; " REMEDY,
			    state->path, head.version, STATE_VERSION);
	if (!slots || slots > SLOTS_MAX || size != image_size(slots))
		return fail(EBADMSG, "%s is cut short; " REMEDY, state->path);
	error = map(state, slots);
	if (!error && !is_intact(state))
		return fail(EBADMSG, "%s is damaged; " REMEDY, state->path);
	return error;
}

int state_open(struct state_file *state)
{
	struct stat status;
	int error = 0;

	state->fd = open(state->path, OPEN_FLAGS, 0600);
	if (state->fd < 0)
		return fail(errno, "can't open %s: %m", state->path);
	/* A file without a name was removed by a broker that has only just ended. */
	if (flock(state->fd, LOCK_EX | LOCK_NB) != 0 || fstat(state->fd, &status) != 0 ||
	    !status.st_nlink)
		error = fail(EADDRINUSE, "another broker is running, and has locked %s",
			     state->path);
	else if (!S_ISREG(status.st_mode) || status.st_uid != geteuid())
		error = fail(EPERM, "%s is not a plain file of this user", state->path);
	if (!error)
		return load(state, (size_t)status.st_size);
	close_once(&state->fd);
	return error;
}

void state_close(struct state_file *state, bool keep)
{
	if (state->image && !keep && !state_was_deleted(state))
		unlink(state->path);
	if (state->image)
		munmap(state->image, image_size(state->slot_count));
	close_once(&state->fd);
	free(state->free_slots);
	free(state->path);
}

bool state_was_deleted(const struct state_file *state)
{
	struct stat status;

	return fstat(state->fd, &status) == 0 && !status.st_nlink;
}

/* If this fails, the broker goes on with the nameless file, and tries again later. */
void state_write_anew(struct state_file *state)
{
	size_t size = image_size(state->slot_count);
	int fd = open(state->path, OPEN_FLAGS | O_EXCL, 0600);
	void *image = MAP_FAILED;

	if (fd < 0)
		return;
	if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		close(fd);
		return;
	}
	if (write(fd, state->image, size) == (ssize_t)size)
		image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (image == MAP_FAILED) {
		unlink(state->path);
		close(fd);
		return;
	}
	munmap(state->image, size);
	close(state->fd);
	state->image = image;
	state->fd = fd;
}

const struct settings_record *state_settings(const struct state_file *state)
{
	uint64_t current = state->image->current;

	return current ? &state->image->copies[current != 1] : NULL;
}

const struct claim_record *state_claim(const struct state_file *state, size_t slot)
{
	const struct state_slot *place = &state->image->slots[slot];

	return place->current ? &place->copies[place->current != 1] : NULL;
}

struct settings_record *state_draft_settings(struct state_file *state)
{
	return &state->image->copies[spare_copy(state->image->current)];
}

void state_commit_settings(struct state_file *state)
{
	struct settings_record *draft = state_draft_settings(state);

	draft->checksum = record_checksum(draft);
	publish(&state->image->current, 1 + spare_copy(state->image->current));
}

struct claim_record *state_draft_claim(struct state_file *state, size_t slot)
{
	struct state_slot *place = &state->image->slots[slot];

	return &place->copies[spare_copy(place->current)];
}

void state_commit_claim(struct state_file *state, size_t slot)
{
	struct claim_record *draft = state_draft_claim(state, slot);
	uint64_t *current = &state->image->slots[slot].current;

	draft->checksum = record_checksum(draft);
	publish(current, 1 + spare_copy(*current));
}

int state_take_slot(struct state_file *state, size_t *slot)
{
	int error = 0;

	if (!state->free_count)
		error = 2 * state->slot_count > SLOTS_MAX ? -EDQUOT
							  : map(state, 2 * state->slot_count);
	if (!error)
		*slot = state->free_slots[--state->free_count];
	return error;
}

void state_free_slot(struct state_file *state, size_t slot)
{
	publish(&state->image->slots[slot].current, 0);
	state->free_slots[state->free_count++] = slot;
}
