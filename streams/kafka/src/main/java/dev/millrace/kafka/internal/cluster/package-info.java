/** What the brokers have, and the settings by which they are asked. */
@NullMarked
package dev.millrace.kafka.internal.cluster;

import org.jspecify.annotations.NullMarked;
