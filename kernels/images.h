/* SPDX-License-Identifier: MIT */
/* The embedded fatbins, one for each .cu file. A build without nvcc leaves them empty. */
#ifndef KERNELS_IMAGES_H
#define KERNELS_IMAGES_H

extern const char image_groth16_constraints[];
extern const char image_array_invert[];
extern const char image_array_matmul[];
extern const char image_array_reduce[];
extern const char image_array_steps[];
extern const char image_msm_digits[];
extern const char image_msm_endomorphism[];
extern const char image_msm_sort[];
extern const char image_msm_schedule[];
extern const char image_msm_bls12_381_g1[];
extern const char image_msm_bls12_381_g2[];
extern const char image_msm_bn254_g1[];
extern const char image_msm_bn254_g2[];
extern const char image_ntt_ntt[];
extern const char image_spread_columns[];

#endif
