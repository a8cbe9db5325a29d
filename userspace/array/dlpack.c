// SPDX-License-Identifier: MIT
/* Chunks as DLPack tensors. An import is checked against what an export would be. */
#include "array/dlpack.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include "array/array.h"
#include "device/cuda_driver.h"
#include "runtime/state.h"

struct description {
	struct DLManagedTensor tensor;
	int64_t shape[BOX_AXES];
	int64_t strides[BOX_AXES];
	struct gpusched_buffer *pinned;
};

static int find_device(struct gpusched_stream *stream, struct dlpack_device *found)
{
	unsigned char uuid[CARD_UUID_SIZE];
	int err, device;

	*found = (struct dlpack_device){ DLPACK_CPU, 0 };
	if (stream_backend(stream) == GPUSCHED_BACKEND_CPU)
		return 0;
	for (found->kind = DLPACK_CUDA;; found->number++) {
		err = CUDA_CALL(cuDeviceGet, &device, found->number)
			      ?: CUDA_CALL(cuDeviceGetUuid, uuid, device);
		if (err || !memcmp(uuid, stream->device->card->uuid, sizeof(uuid)))
			return err;
	}
}

/* Inside the runtime. */
static int describe(const struct element_type *type, const struct part *part,
		    struct description *self)
{
	struct DLManagedTensor *tensor = &self->tensor;
	int64_t stride = 1;

	tensor->shape = self->shape;
	tensor->strides = self->strides;
	tensor->type = (struct dlpack_type){ type->is_float ? DLPACK_FLOAT : DLPACK_INT,
					     type->field ? 64 : 8 * type->size, 1 };
	for (; tensor->axes < (int)part->box.axes; tensor->axes++)
		self->shape[tensor->axes] = part->box.ranges[tensor->axes].count;
	if (type->field) {
		tensor->type.code = DLPACK_UINT;
		self->shape[tensor->axes++] = SCALAR_LIMBS;
	}
	for (int axis = tensor->axes; axis--; stride *= self->shape[axis])
		self->strides[axis] = stride;
	return find_device(part->stream, &tensor->device);
}

static void delete_export(struct DLManagedTensor *tensor)
{
	struct description *self = (struct description *)tensor;

	if (self->pinned)
		gpusched_buffer_unpin(self->pinned);
	storage_put(tensor->owner, NULL);
	free(self);
}

static int fill_export(const struct element_type *type, const struct part *part,
		       struct description *self)
{
	int err = runtime_enter(part->stream);

	if (err)
		return err;
	self->tensor.data = part->address;
	err = describe(type, part, self) ?: gpusched_stream_wait(part->stream);
	if (!err && part->buffer)
		err = gpusched_buffer_pin(part->stream, part->buffer, &self->tensor.data);
	self->pinned = part->buffer;
	runtime_leave(part->stream);
	return err;
}

int gpusched_array_to_dlpack(struct gpusched_array *array, size_t index,
			     struct DLManagedTensor **tensor)
{
	struct description *self;
	const struct part *part;
	int err = begin_making(tensor, array, "array") ?: array_check_chunk(array, index);

	if (err)
		return err;
	part = &array->parts[index];
	if (!part->stream)
		return fail(EINVAL, "chunk %zu is on device %u, which rank %u has", index,
			    part->site, array->map->mesh->rank_of_site[part->site]);
	self = calloc(1, sizeof(*self));
	err = self ? fill_export(array->type, part, self) : no_host_memory();
	if (err) {
		free(self);
		return err;
	}
	array->storage->references++;
	self->tensor.owner = array->storage;
	self->tensor.deleter = delete_export;
	*tensor = &self->tensor;
	return 0;
}

static int compare(const struct DLManagedTensor *given, const struct DLManagedTensor *wanted,
		   const struct element_type *type, bool empty)
{
	size_t alignment = min_size(type->size, wanted->device.kind == DLPACK_CPU ? 8 : 16);

	if (given->device.kind != wanted->device.kind ||
	    given->device.number != wanted->device.number)
		return fail(EINVAL, "it is on DLPack device (%d, %d), not (%d, %d)",
			    given->device.kind, given->device.number, wanted->device.kind,
			    wanted->device.number);
	if (given->type.code != wanted->type.code || given->type.bits != wanted->type.bits ||
	    given->type.lanes != 1)
		return fail(EINVAL, "its elements are not %s", type->field ? "uint64" : type->name);
	if (given->axes != wanted->axes || (given->axes && !given->shape))
		return fail(EINVAL, "it has %d axes, not %d", given->shape ? given->axes : 0,
			    wanted->axes);
	for (int axis = 0; axis < wanted->axes; axis++)
		if (given->shape[axis] != wanted->shape[axis])
			return fail(EINVAL, "its axis %d has length %" PRId64 ", not %" PRId64,
				    axis, given->shape[axis], wanted->shape[axis]);
	for (int axis = 0; !empty && given->strides && axis < wanted->axes; axis++)
		if (given->shape[axis] > 1 && given->strides[axis] != wanted->strides[axis])
			return fail(EINVAL, "its axis %d is not packed in row-major order", axis);
	if (!empty && (!given->data || ((uintptr_t)given->data + given->byte_offset) % alignment))
		return fail(EINVAL, "its data is NULL, or not aligned to %zu bytes", alignment);
	return 0;
}

/* Inside the runtime. */
static int check_tensors(const struct gpusched_array *array, struct DLManagedTensor *const *tensors,
			 size_t count)
{
	size_t own = 0;

	for (size_t i = 0; i < array->map->count; i++) {
		const struct part *part = &array->parts[i];
		struct description wanted = { 0 };
		int err;

		if (!part->stream || own++ >= count)
			continue;
		err = tensors && tensors[own - 1] ? describe(array->type, part, &wanted)
						  : fail(EINVAL, "it is NULL");
		if (!err)
			err = compare(tensors[own - 1], &wanted.tensor, array->type,
				      !box_volume(&part->box));
		if (err)
			return fail(-err, "tensor %zu can't be chunk %zu, on device %u: %s",
				    own - 1, i, part->site, gpusched_last_error());
	}
	if (own != count)
		return fail(EINVAL, "this rank has %zu chunks, but %zu tensors were given", own,
			    count);
	return 0;
}

static void adopt_tensors(struct gpusched_array *array, struct DLManagedTensor *const *tensors)
{
	for (size_t i = 0; i < array->map->count; i++) {
		struct held_memory *held = &array->storage->chunks[i];
		struct part *part = &array->parts[i];

		if (!part->stream)
			continue;
		held->tensor = *tensors++;
		held->runtime = array->map->mesh->runtime;
		held->runtime->raw_pointers++;
		if (box_volume(&part->box))
			part->address = (char *)held->tensor->data + held->tensor->byte_offset;
	}
}

void tensor_release(struct held_memory *held)
{
	held->runtime->raw_pointers--;
	if (held->tensor->deleter)
		held->tensor->deleter(held->tensor);
}

int gpusched_array_from_dlpack(const struct gpusched_map *map, enum gpusched_type type,
			       struct DLManagedTensor *const *tensors, size_t count,
			       struct gpusched_array **array)
{
	const struct element_type *found;
	struct gpusched_array *self = NULL;
	int err = begin_making(array, map, "map") ?: type_find(type, &found);

	if (!err)
		err = runtime_enter(map->mesh->streams[0]);
	if (err)
		return err;
	err = array_outline(map, found, NULL, &self) ?: check_tensors(self, tensors, count);
	if (!err)
		adopt_tensors(self, tensors);
	runtime_leave(map->mesh->streams[0]);
	return array_deliver(err, self, array);
}
