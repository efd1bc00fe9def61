package dev.millrace.internal;

import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.spi.FileSystemProvider;
import java.util.ServiceLoader;

/** Tells which file system a user's text is about. */
public final class Locations {
    public static final String S3_PROVIDER = "millrace-s3";

    private Locations() {}

    public static FileSystem systemOf(String location) {
        if (!location.startsWith("s3://")) {
            return FileSystems.getDefault();
        }
        return ServiceLoader.load(FileSystemProvider.class, Locations.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.getScheme().equals(S3_PROVIDER))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "To read " + location + ", add the dependency dev.millrace:millrace-s3"))
                .getFileSystem(URI.create(S3_PROVIDER + ":/"));
    }
}
