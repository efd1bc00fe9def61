package dev.millrace.internal;

import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.UUID;
import java.util.regex.Pattern;

/** The hidden files in which a file is written before it is renamed. A process that is killed leaves its own behind. */
public final class Temporaries {
    /** One that has not grown for this long is no longer being written. */
    private static final Duration ABANDONED = Duration.ofHours(1);

    private Temporaries() {}

    /** Returns a new name beside the file, and removes those that were abandoned. */
    public static Path beside(Path file) throws IOException {
        remove(file, System.currentTimeMillis() - ABANDONED.toMillis());
        return file.resolveSibling("." + file.getFileName() + "." + UUID.randomUUID());
    }

    /** Removes them all. It is for the one process that writes the file. */
    public static void removeAll(Path file) throws IOException {
        remove(file, Long.MAX_VALUE);
    }

    private static void remove(Path file, long changedBefore) throws IOException {
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        if (!Files.isReadable(folder)) {
            return;
        }
        Pattern names = Pattern.compile(Pattern.quote("." + file.getFileName() + ".") + "(partial-)?[0-9a-f-]{36}");
        try (DirectoryStream<Path> left = Files.newDirectoryStream(
                folder, path -> names.matcher(path.getFileName().toString()).matches())) {
            for (Path temporary : left) {
                if (temporary.toFile().lastModified() < changedBefore) {
                    Files.deleteIfExists(temporary);
                }
            }
        }
    }

    /** Leaves either the old file or the whole new one, in a folder that is made if need be. */
    public static void replace(Path file, Archive.Writer content) throws IOException {
        Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
        replace(file, beside(file), content);
    }

    static void replace(Path file, Path temporary, Archive.Writer content) throws IOException {
        try {
            // A stream and not a channel, which an interrupt would close.
            try (FileOutputStream out = new FileOutputStream(temporary.toFile())) {
                DataOutputStream data = new DataOutputStream(new BufferedOutputStream(out, 1 << 16));
                content.write(data);
                data.flush();
                out.getFD().sync();
            }
            Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }
}
