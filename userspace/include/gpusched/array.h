/* SPDX-License-Identifier: MIT */
/*
 * Arrays whose chunks lie on the devices of a mesh.
 *
 * Calls queue their work in the mesh's streams and return, unless they fill host
 * memory or receive from another rank. Besides the errors that each names, they
 * give -ENOMEM, -ECANCELED, -EIO from the driver, and the errors of a channel.
 * A refused call changes nothing. After another failure, an array that was being
 * overwritten is undefined, and the rest are whole. An array survives a yield.
 */
#ifndef GPUSCHED_ARRAY_H
#define GPUSCHED_ARRAY_H

#include <gpusched/mesh.h>

struct gpusched_array;
struct DLManagedTensor;

/* Integers wrap. A field element is 32 bytes in Montgomery form, under the modulus. */
enum gpusched_type {
	GPUSCHED_FLOAT32 = 1,
	GPUSCHED_FLOAT64,
	GPUSCHED_INT32,
	GPUSCHED_INT64,
	GPUSCHED_BLS12_381_FR,
	GPUSCHED_BN254_FR,
};

/* Where chunks overlap, the copies are equal, or the value is this operation over them. */
enum gpusched_mode {
	GPUSCHED_REPLICA,
	GPUSCHED_SUM,
	GPUSCHED_PROD,
	GPUSCHED_MIN,
	GPUSCHED_MAX,
};

/**
 * gpusched_type_size() - the bytes of an element, or 0 if there is no such type
 * @type: the type
 */
GPUSCHED_API size_t gpusched_type_size(enum gpusched_type type);

/**
 * gpusched_array_create() - make an array in replica mode, whose contents are undefined
 * @map: its shape and chunks
 * @type: its elements
 * @array: receives the array, or NULL on failure
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_create(const struct gpusched_map *map, enum gpusched_type type,
				       struct gpusched_array **array);

/**
 * gpusched_array_free() - free an array, once the work queued on it has run
 * @array: the array, or NULL. Its chunks live on in views and DLPack tensors
 */
GPUSCHED_API void gpusched_array_free(struct gpusched_array *array);

/**
 * gpusched_array_map() - an array's map, valid until the array is freed
 * @array: the array
 */
GPUSCHED_API const struct gpusched_map *gpusched_array_map(const struct gpusched_array *array);

/**
 * gpusched_array_type() - the type of an array's elements
 * @array: the array
 */
GPUSCHED_API enum gpusched_type gpusched_array_type(const struct gpusched_array *array);

/**
 * gpusched_array_mode() - what an array's overlaps mean
 * @array: the array
 */
GPUSCHED_API enum gpusched_mode gpusched_array_mode(const struct gpusched_array *array);

/**
 * gpusched_array_write() - fill an array from host memory, and put it in replica mode
 * @array: the array
 * @source: the whole array in row-major order, which may be changed on return. A
 *          rank reads only the elements that it holds, so this may be a mapped file
 * @size: its bytes
 *
 * Return: 0, or -EINVAL if @size is not the array's.
 */
GPUSCHED_API int gpusched_array_write(struct gpusched_array *array, const void *source,
				      size_t size);

#define GPUSCHED_ALL_RANKS (-1)

/**
 * gpusched_array_read() - copy an array's value to host memory, and wait
 * @array: the array, in any mode
 * @rank: who gets it, or %GPUSCHED_ALL_RANKS; on others the next two are ignored
 * @destination: receives the whole array in row-major order
 * @size: its bytes
 *
 * Return: 0, or -EINVAL if @size is not the array's.
 */
GPUSCHED_API int gpusched_array_read(const struct gpusched_array *array, int rank,
				     void *destination, size_t size);

/**
 * gpusched_array_change_mode() - rewrite the overlaps, so that the value stays the same
 * @array: the array, which is changed in place
 * @mode: the new mode
 *
 * Return: 0, or -EINVAL, also for min and max in a field.
 */
GPUSCHED_API int gpusched_array_change_mode(struct gpusched_array *array, enum gpusched_mode mode);

/**
 * gpusched_array_assume_mode() - say what the overlaps of chunks that the caller filled mean
 * @array: the array, whose chunks stay as they are
 * @mode: the new mode
 *
 * Return: 0, or -EINVAL, also for min and max in a field.
 */
GPUSCHED_API int gpusched_array_assume_mode(struct gpusched_array *array, enum gpusched_mode mode);

/**
 * gpusched_array_reshard() - copy an array to another map, keeping its value and mode
 * @array: the array
 * @map: of the same shape
 * @result: receives a new array, or NULL on failure
 *
 * To fill an array that exists, use gpusched_array_compute() with %GPUSCHED_COPY.
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_reshard(const struct gpusched_array *array,
					const struct gpusched_map *map,
					struct gpusched_array **result);

/**
 * gpusched_array_reshape() - view the same chunks under another shape, without a copy
 * @array: the array, whose elements and mode the view shares
 * @axes: from 0 to %GPUSCHED_AXES_MAX
 * @shape: with as many elements, which keep their row-major order
 * @view: receives an array that is freed like any other, or NULL on failure
 *
 * Return: 0, or -EINVAL, naming a chunk that slices of the new shape can't describe.
 */
GPUSCHED_API int gpusched_array_reshape(struct gpusched_array *array, unsigned int axes,
					const uint64_t *shape, struct gpusched_array **view);

/**
 * gpusched_array_transpose() - reorder the axes, with a copy within each device
 * @array: the array
 * @order: axis i of the result is axis @order[i]; NULL reverses them
 * @result: receives a new array in the same mode, or NULL on failure
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_transpose(const struct gpusched_array *array,
					  const unsigned int *order,
					  struct gpusched_array **result);

/**
 * enum gpusched_operation - what is done to each element
 * @GPUSCHED_COPY: a; so it also fills, broadcasts and reshards
 * @GPUSCHED_NEGATE: -a
 * @GPUSCHED_ABSOLUTE: |a|; not for fields
 * @GPUSCHED_ADD: a + b
 * @GPUSCHED_SUBTRACT: a - b
 * @GPUSCHED_MULTIPLY: a b
 * @GPUSCHED_DIVIDE: a / b. Integers round down. Integers and fields give 0 where b is 0
 * @GPUSCHED_MINIMUM: the lesser, or NaN if either is; not for fields
 * @GPUSCHED_MAXIMUM: the greater, likewise
 * @GPUSCHED_MULTIPLY_SUBTRACT: a b - c in one pass; floats are rounded once
 * @GPUSCHED_INVERT: 1 / a by batch inversion, and 0 where a is 0; only for fields
 * @GPUSCHED_TO_MONTGOMERY: from any 256-bit integer; only for fields
 * @GPUSCHED_FROM_MONTGOMERY: to the canonical integer; only for fields
 */
enum gpusched_operation {
	GPUSCHED_COPY,
	GPUSCHED_NEGATE,
	GPUSCHED_ABSOLUTE,
	GPUSCHED_ADD,
	GPUSCHED_SUBTRACT,
	GPUSCHED_MULTIPLY,
	GPUSCHED_DIVIDE,
	GPUSCHED_MINIMUM,
	GPUSCHED_MAXIMUM,
	GPUSCHED_MULTIPLY_SUBTRACT,
	GPUSCHED_INVERT,
	GPUSCHED_TO_MONTGOMERY,
	GPUSCHED_FROM_MONTGOMERY,
};

/**
 * struct gpusched_operand - set one of the two
 * @array: in any mode and on any map; it is broadcast to the result's shape as in NumPy
 * @scalar: one element in host memory
 */
struct gpusched_operand {
	const struct gpusched_array *array;
	const void *scalar;
};

/**
 * gpusched_array_compute() - compute element by element
 * @result: is overwritten, and left in replica mode; it may be one of the operands.
 *          Work is done where its chunks lie, and operands are brought there
 * @operation: what to compute
 * @operands: a, b and c, of the result's type
 * @count: as many as @operation takes
 *
 * Return: 0, or -EINVAL, naming the operand and the axis that don't match.
 */
GPUSCHED_API int gpusched_array_compute(struct gpusched_array *result,
					enum gpusched_operation operation,
					const struct gpusched_operand *operands, size_t count);

/**
 * gpusched_array_powers() - set element i, in row-major order, to @first times @base^i
 * @result: an array of a field, which is left in replica mode
 * @base: one element in host memory
 * @first: another, or NULL for 1
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_powers(struct gpusched_array *result, const void *base,
				       const void *first);

#define GPUSCHED_KERNEL_INPUTS_MAX 16

/**
 * struct gpusched_kernel_call - one chunk's work for a kernel of the caller's
 * @chunk: where its elements lie in the result
 * @index: its place in the result's map
 * @count: its elements, from 1
 * @stream: its stream. gpusched_stream_handle() gives the CUstream to launch in, whose
 *          context is current; or NULL on a CPU device, where the work is done at once
 * @result: the chunk's elements, packed, as a pointer on its device
 * @inputs: the same elements of each input, packed likewise
 */
struct gpusched_kernel_call {
	struct gpusched_chunk chunk;
	size_t index;
	size_t count;
	struct gpusched_stream *stream;
	void *result;
	const void *inputs[GPUSCHED_KERNEL_INPUTS_MAX];
};

/* Returns 0, or -errno to stop. Its pointers serve only the work that it queues. */
typedef int gpusched_kernel(const struct gpusched_kernel_call *call, void *context);

/**
 * gpusched_array_run() - run a kernel of the caller's over aligned chunks
 * @result: is left in replica mode, so overlaps must get equal values
 * @inputs: of any types, modes and maps; they are broadcast, and may include @result
 * @count: how many, from 0 to %GPUSCHED_KERNEL_INPUTS_MAX
 * @kernel: is called on this thread, for each of this rank's chunks that is not empty
 * @context: for @kernel
 *
 * Return: 0, -EINVAL, or the kernel's error.
 */
GPUSCHED_API int gpusched_array_run(struct gpusched_array *result,
				    const struct gpusched_array *const *inputs, size_t count,
				    gpusched_kernel *kernel, void *context);

#define GPUSCHED_ALL_AXES (-1)

/**
 * gpusched_array_reduce() - take the sum, product, least or greatest along an axis
 * @array: the array, in any mode
 * @operation: any mode but replica; min and max are refused for fields and an empty axis
 * @axis: from 0, or %GPUSCHED_ALL_AXES
 * @result: receives a new array without that axis, or NULL on failure. Each chunk is
 *          reduced where it lies, so the result's mode is @operation
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_reduce(const struct gpusched_array *array,
				       enum gpusched_mode operation, int axis,
				       struct gpusched_array **result);

/**
 * gpusched_array_matmul() - multiply matrices, as NumPy's matmul does
 * @a: of shape (..., m, k) or (k)
 * @b: of shape (..., k, n) or (k), and the same type; leading axes are broadcast
 * @result: receives a new array in sum mode, or NULL on failure
 *
 * Return: 0, -EINVAL or -E2BIG.
 */
GPUSCHED_API int gpusched_array_matmul(const struct gpusched_array *a,
				       const struct gpusched_array *b,
				       struct gpusched_array **result);

/**
 * struct gpusched_chunk_memory - where a chunk's packed elements lie
 * @count: how many there are
 * @stream: orders the work on them; NULL if another rank has them
 * @buffer: holds them from offset 0, and belongs to the array; NULL if there are none here
 * @address: in place of @buffer, if they came in through DLPack
 */
struct gpusched_chunk_memory {
	size_t count;
	struct gpusched_stream *stream;
	struct gpusched_buffer *buffer;
	void *address;
};

/**
 * gpusched_array_get_memory() - find a chunk, to read, write or transform it in place
 * @array: the array
 * @index: the chunk's place in the map
 * @memory: filled in
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_get_memory(const struct gpusched_array *array, size_t index,
					   struct gpusched_chunk_memory *memory);

/**
 * gpusched_array_to_dlpack() - share one of this rank's chunks, without a copy
 * @array: the array
 * @index: the chunk's place in the map
 * @tensor: receives a tensor that is ready for any stream, or NULL on failure. A field
 *          is uint64, with one more axis of length 4. Until its deleter is called, which
 *          must be before the runtime closes, the runtime cannot yield
 *
 * Return: 0 or -EINVAL.
 */
GPUSCHED_API int gpusched_array_to_dlpack(struct gpusched_array *array, size_t index,
					  struct DLManagedTensor **tensor);

/**
 * gpusched_array_from_dlpack() - make an array in replica mode of tensors, without a copy
 * @map: its shape and chunks
 * @type: its elements
 * @tensors: one for each of this rank's chunks, in the map's order: packed, of its
 *           shape, on its device, and ready for its stream. On success the array owns
 *           them, and the runtime cannot yield until it is freed
 * @count: how many
 * @array: receives the array, or NULL on failure
 *
 * Return: 0, or -EINVAL, naming the tensor and what is wrong with it.
 */
GPUSCHED_API int gpusched_array_from_dlpack(const struct gpusched_map *map, enum gpusched_type type,
					    struct DLManagedTensor *const *tensors, size_t count,
					    struct gpusched_array **array);

#endif
