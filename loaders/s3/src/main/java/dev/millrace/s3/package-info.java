/** Files and checkpoints in S3. */
@NullMarked
package dev.millrace.s3;

import org.jspecify.annotations.NullMarked;
