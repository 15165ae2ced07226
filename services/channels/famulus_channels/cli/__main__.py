from famulus_channels.cli.main import main

main()
