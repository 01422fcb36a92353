"""The statistical model, apart from any engine: a likelihood, a sampling plan and a borrowing
structure, which `hierarchical` puts together. Analysis and simulation both use it."""
