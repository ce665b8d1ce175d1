"""The parts of `assessor.Assessor`: intervals, contributions and unknown factors."""
