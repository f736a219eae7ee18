training:
  - monophone: {num_iterations: 14, max_gaussians: 300, subset: 0}
  - triphone: {num_iterations: 4, num_leaves: 180, max_gaussians: 300, subset: 0}
  - lda: {num_iterations: 4, num_leaves: 180, max_gaussians: 300, subset: 0, lda_dimension: 20}
  - sat: {num_iterations: 4, num_leaves: 180, max_gaussians: 260, subset: 0}
