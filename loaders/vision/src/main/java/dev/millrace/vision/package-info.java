/**
 * Images. {@link dev.millrace.vision.ImageFolder} and {@link dev.millrace.vision.TarShards} read them,
 * {@link dev.millrace.vision.Images} has the transforms, and {@link dev.millrace.vision.ImagePipeline} applies those to rows.
 */
@NullMarked
package dev.millrace.vision;

import org.jspecify.annotations.NullMarked;
