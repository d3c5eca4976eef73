# Required by contained Ruby processes on a Mac, so that reading an env file gives its copy with stand-ins. This keeps
# nothing secret: Seatbelt refuses the real file to every program.
tree = ENV["SALLYPORT_COPIES"]
reading = Module.new do
  %i[open read readlines foreach].each do |name|
    define_method(name) do |*args, &block|
      path = args[0].respond_to?(:to_path) ? args[0].to_path : args[0]
      if path.is_a?(String) && path.b.include?(".env") && File.exist?(path)
        copy = tree + File.realpath(path)
        args[0] = copy if File.file?(copy)
      end
      super(*args, &block)
    end
    ruby2_keywords(name) if respond_to?(:ruby2_keywords, true)
  end
end
File.singleton_class.prepend(reading) if tree
