"""Where models live, what their manifests hold, and how they are loaded and checked."""
