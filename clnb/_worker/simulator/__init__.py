"""The worker that serves clnb's own simulator. It needs no driver, and no PyOpenCL."""
