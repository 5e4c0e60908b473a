"""The worker that serves an OpenCL driver, through PyOpenCL."""
