from genc_studio.cli.main import exit_with_main

exit_with_main()
