package dev.millrace.cli;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.rows.Schema;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to read a SOURCE of the form {@code kafka://HOST:PORT/TOPIC}. */
final class KafkaOptions {
    private static final Pattern URL = Pattern.compile("kafka://([^/@]+:\\d+)/([\\w.,-]+)");

    @Option(
            names = "--kafka-properties",
            paramLabel = "FILE",
            description =
                    "Client properties, such as those of TLS and SASL. A file, so that no password is on the command line.")
    @Nullable
    Path properties;

    @Option(
            names = "--binary",
            description = "Kafka values are the --column-type columns in order, little-endian, and not JSON.")
    boolean binary;

    @Option(names = "--bytes", description = "Take each Kafka value as it is, and not as JSON.")
    boolean bytes;

    static boolean isKafka(String location) {
        return location.startsWith("kafka:");
    }

    StreamSource<?> source(String location, Schema types, Consumer<KafkaSource.Builder> settings) {
        Matcher url = URL.matcher(location);
        if (!url.matches()) {
            throw new IllegalArgumentException("A topic is written kafka://HOST:PORT/TOPIC");
        }
        if (binary && types.size() == 0) {
            throw new IllegalArgumentException("--binary needs a --column-type for each column, in order");
        }
        String[] topics = url.group(2).split(",", -1);
        KafkaSource.Builder source = KafkaSource.topic(url.group(1), topics[0], topics);
        if (properties != null) {
            Properties loaded = new Properties();
            try (Reader in = Files.newBufferedReader(properties)) {
                loaded.load(in);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + properties + ": " + e, e);
            }
            loaded.stringPropertyNames().forEach(name -> source.property(name, loaded.getProperty(name)));
        }
        settings.accept(source);
        return binary ? source.binary(types) : bytes ? source.bytes() : source.json();
    }
}
