package dev.millrace.s3.internal;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.ProviderMismatchException;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A path whose first name, if it is absolute, is the bucket. It remembers what it has found out about its object. */
final class S3Path implements Path {
    private final S3FileSystem system;
    private final boolean absolute;
    private final List<String> names;
    volatile @Nullable Entry entry;

    @Nullable
    RemoteBlocks blocks;

    S3Path(S3FileSystem system, boolean absolute, List<String> names) {
        this.system = system;
        this.absolute = absolute;
        this.names = names;
    }

    static S3Path of(Path path) {
        if (path instanceof S3Path own) {
            return own;
        }
        throw new ProviderMismatchException(path + " is not in S3");
    }

    Address address() {
        return Address.parse(toString());
    }

    @Override
    public S3FileSystem getFileSystem() {
        return system;
    }

    @Override
    public boolean isAbsolute() {
        return absolute;
    }

    @Override
    public @Nullable Path getRoot() {
        return absolute ? new S3Path(system, true, List.of()) : null;
    }

    @Override
    public @Nullable Path getFileName() {
        return names.isEmpty() ? null : getName(names.size() - 1);
    }

    @Override
    public @Nullable Path getParent() {
        return names.size() < 2 ? null : new S3Path(system, absolute, names.subList(0, names.size() - 1));
    }

    @Override
    public int getNameCount() {
        return names.size();
    }

    @Override
    public Path getName(int index) {
        return subpath(index, index + 1);
    }

    @Override
    public Path subpath(int from, int to) {
        return new S3Path(system, false, names.subList(from, to));
    }

    @Override
    public boolean startsWith(Path other) {
        return other instanceof S3Path start
                && start.absolute == absolute
                && Collections.indexOfSubList(names, start.names) == 0;
    }

    @Override
    public boolean endsWith(Path other) {
        return other instanceof S3Path end
                && (end.absolute
                        ? equals(end)
                        : end.names.size() <= names.size()
                                && names.subList(names.size() - end.names.size(), names.size())
                                        .equals(end.names));
    }
    /** A dot in a key is only a dot. */
    @Override
    public Path normalize() {
        return this;
    }

    @Override
    public S3Path resolve(Path other) {
        return other.isAbsolute()
                ? of(other)
                : new S3Path(
                        system,
                        absolute,
                        Stream.concat(names.stream(), of(other).names.stream()).toList());
    }

    @Override
    public Path relativize(Path other) {
        if (!other.startsWith(this)) {
            throw new IllegalArgumentException(other + " is not below " + this);
        }
        return other.subpath(names.size(), other.getNameCount());
    }

    @Override
    public URI toUri() {
        try {
            return new URI("s3", address().bucket(), "/" + address().key(), null, null);
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public Path toAbsolutePath() {
        return absolute ? this : new S3Path(system, true, names);
    }

    @Override
    public Path toRealPath(LinkOption... options) {
        return toAbsolutePath();
    }

    @Override
    public WatchKey register(WatchService watcher, WatchEvent.Kind<?>[] events, WatchEvent.Modifier... modifiers) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int compareTo(Path other) {
        return toString().compareTo(other.toString());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof S3Path path
                && system.equals(path.system)
                && absolute == path.absolute
                && names.equals(path.names);
    }

    @Override
    public int hashCode() {
        return names.hashCode();
    }

    @Override
    public String toString() {
        return (absolute ? Address.SCHEME : "") + String.join("/", names);
    }
}
