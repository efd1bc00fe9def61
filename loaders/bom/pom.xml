<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it sets the version of no other library. -->
  <groupId>dev.millrace</groupId>
  <artifactId>millrace-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>One version for all of Millrace's artifacts.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-sampling</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-streams</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-kafka</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-files</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-loaders</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-vision</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-s3</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-xgboost</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-cluster</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-gpu</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-notebook</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.1.4</version>
      </plugin>
      <!-- So that "mvn spotless:apply" works from the root. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>
</project>
