"""Was the exam fixed beforehand? The signed plan, its file, and the standing that a run earns."""
