"""Docker: the engine, the images, and the stacks of containers made from them."""
